"""Presets against other people's implementations, on real detections. Needs the extra `peers`."""

from functools import cache

import pytest

from ablation.settings import load_preset
from benchmarks import peers
from tracker.engine import track

pytestmark = pytest.mark.slow
load_set = cache(peers.load_set)

PYXTRACKERS = {
    "sort": ("Sort", {"max_age": 1, "min_hits": 3, "iou_threshold": 0.3}),
    "bytetrack": ("BYTETracker", {"track_thresh": 0.6, "match_thresh": 0.9, "track_buffer": 30}),
    "ocsort": ("OCSort", {"det_thresh": 0.6}),
}
# Where roboflow's BoT-SORT departs from its authors' code, which the preset follows.
ROBOFLOWS_BOTSORT = {
    "cmc.method": "none",
    "kalman.freeze_lost": "none",
    "lifecycle.duplicate_iou": 1.0,
    "output": {"detection_weight": 1.0, "unconfirmed": False},
    **{f"{slot}.solver": "reject" for slot in ("main", "low", "unconfirmed")},
}
ROBOFLOW = {
    "botsort": ("BoTSORTTracker", {"enable_cmc": False}, ROBOFLOWS_BOTSORT),
    "cbiou": ("CBIoUTracker", {}, {}),
}


def gap(dataset, config, run_peer):
    ours = [track(sequence.video, config) for sequence in dataset.sequences]
    theirs = [peers.as_boxes(run_peer(peers.frames_of(s))) for s in dataset.sequences]
    return abs(peers.hota(dataset, ours) - peers.hota(dataset, theirs))


@pytest.mark.parametrize("name", peers.SETS)
@pytest.mark.parametrize("preset", PYXTRACKERS)
def test_hota_is_that_of_pyxtrackers(shared_data, preset, name):
    pytest.importorskip("pyxtrackers")
    peer, parameters = PYXTRACKERS[preset]
    run = peers.pyxtrackers(peer, **parameters)
    assert gap(load_set(name, shared_data), load_preset(preset), run) < 0.3


@pytest.mark.parametrize("name", ["MOT17 half", "MOT20-01"])
@pytest.mark.parametrize("preset", ROBOFLOW)
def test_hota_is_that_of_roboflow(shared_data, preset, name):
    pytest.importorskip("trackers")
    peer, parameters, overrides = ROBOFLOW[preset]
    run, config = peers.roboflow(peer, **parameters), load_preset(preset).replace(overrides)
    dataset = load_set(name, shared_data)
    assert gap(dataset, config, lambda frames: run(peers.supervision_frames(frames))) < 0.5
