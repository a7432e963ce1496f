"""study=extended, whose further steps are ideas like a user's own."""

import json

import pytest

from ablation.study.protocol import load_protocol
from tracker.config import Config

CONTESTED = {
    "bottom_edge": {"kalman.state"},
    "height_power": {"main.distance"},
    "motion_link": {"post.link"},
}
"""Settings that take one value, so that a further step can only be a rival for them."""


@pytest.fixture(scope="module")
def steps():
    survey, extended = load_protocol().steps, load_protocol(["study=extended"]).steps
    assert tuple(step for step in extended if step.table) == survey
    assert [step.name for step in extended[-2:]] == ["post_processing", "motion_link"]
    return extended, len(survey) - 1


def test_no_further_step_undoes_an_earlier_promotion(steps):
    every, first = steps
    baseline = Config()
    for at, step in list(enumerate(every))[first:]:
        for earlier in (variant for each in every[:at] for variant in each.variants):
            promoted = {k: v for k, v in earlier.overrides.items() if v != baseline[k]}
            for variant in step.variants:
                undone = {k for k, v in promoted.items() if variant.overrides.get(k, v) != v}
                assert undone <= CONTESTED.get(step.name, set()), (step.name, earlier.name)


def test_every_value_that_a_further_step_tries_can_act(steps):
    every, _ = steps
    for variant in (variant for step in every if not step.table for variant in step.variants):
        config = Config(variant.overrides)
        assert config != Config()
        assert variant.own.keys() <= config.effective().keys()


@pytest.mark.slow
def test_every_further_step_changes_tracks(motablate, steps, data, tmp_path):
    """Each alone, on a tracker that soon gives up a track, so that there are pieces to link."""
    every, _ = steps
    for name in (step.name for step in every if not step.table):
        settings = f"steps=[{name}]", "lifecycle.lost_frames=2", "reruns=2"
        done = motablate("run", "--data", data, "--out", tmp_path / name, *settings)
        assert done.code == 0, done.err
        [step] = json.loads((tmp_path / name / "study.json").read_text())["steps"]
        assert "ok" in [row["status"] for row in step["variants"][1:]], name
