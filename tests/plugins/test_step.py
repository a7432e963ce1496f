import json

from tests.plugins.files import EXAMPLES
from tests.plugins.test_try import SMALL

STEP = """
variants:
  without: {}
  bottom_edge:
    set: {plugin.edge.file: %s}
    own: {plugin.edge.weight: [0.4, 1.2]}
  built_in:
    set: {main.depth_cost: 0.8}
    own: {main.depth_cost: [0.4, 1.2]}
"""


def test_a_plugin_is_a_step_of_a_study(motablate, data, tmp_path):
    (tmp_path / "mine" / "step").mkdir(parents=True)
    (tmp_path / "mine" / "step" / "edge.yaml").write_text(STEP % (EXAMPLES / "cost.py"))
    done = motablate(
        *("run", "--data", data, "--dataset", "sim-dance", "--config-dir", tmp_path / "mine"),
        *("--out", tmp_path / "out", "steps=[edge,oai]", "rule=survey", *SMALL),
    )
    assert done.code == 0, done.err
    record = json.loads((tmp_path / "out" / "study.json").read_text())
    _, plugin, built_in = (row["results"]["sim-dance"] for row in record["steps"][0]["variants"])
    assert plugin["surface"] == built_in["surface"] and plugin["gain"] > 0
    assert record["steps"][0]["promoted"] == record["removals"][0]["variant"] == "bottom_edge"


def test_a_post_processor_is_offline_and_an_edit_reopens_the_study(motablate, data, tmp_path):
    (steps := tmp_path / "mine" / "step").mkdir(parents=True)
    (steps / "short.yaml").write_text("variants: {drop: {set: {plugin.short.file: short.py}}}")
    text = (EXAMPLES / "post_processor.py").read_text()

    def study(plugin):
        (steps / "short.py").write_text(plugin)
        done = motablate(
            *("run", "--data", data, "--dataset", "sim-dance", "--config-dir", steps.parent),
            *("--out", tmp_path / "out", "steps=[short]", "rule=survey", *SMALL),
            *("lifecycle.confirm_hits=1", f"plugin.edge.file={EXAMPLES / 'cost.py'}"),
        )
        assert done.code == 0, done.err
        return json.loads((tmp_path / "out" / "study.json").read_text())

    record = study(text.replace("between(2, 20)", "between(2, 4)"))
    first, online, final = (
        record[k]["sim-dance"]["HOTA"] for k in ("baseline", "final_online", "final")
    )
    assert first == online < final
    assert record["removals"][0]["HOTA_without"] == {"sim-dance": first}
    assert study(text.replace(">= p.fewest", "> 0"))["steps"][0]["variants"][1]["status"] == "inert"
