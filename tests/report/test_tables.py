import numpy as np
import pytest
from scipy import stats

from ablation.report import answer, figures, kinds, survey
from ablation.report.latex import latex
from ablation.report.path import promotions, trackers
from ablation.report.step_tables import evidence_table, scores_table
from ablation.report.wording import training_overlap
from ablation.report.writers import comma_separated, markdown
from tests.report.studies import result, row, small_study, step, study, survey_as_study


def test_table_3_has_the_surveys_marks():
    record = survey_as_study()
    table = scores_table(record["steps"][0], record)
    assert (table.name, table.number) == ("03_kalman_state", "3")
    lines = latex(table).splitlines()
    assert lines[lines.index(r"\rowcolor{black!10}") + 1].startswith(
        r"xywh & \underline{\textbf{65.07}} & \textbf{79.59} & "
    )
    xyah = "| xyah | <ins>64.33</ins> | 79.10 | 78.91 | 65.25 | 63.93 | 66.38 | 84.92 |"
    assert xyah in markdown(table)
    assert "| ► xywh | <ins>**65.07**</ins> |" in markdown(table)


def test_each_dataset_shades_and_follows_its_own_row():
    record = survey_as_study()
    third = record["steps"][2]
    picks = {"MOT17": "cwku_0.6", "MOT20": "cwku_0.7", "DanceTrack": "cwku_0.7"}
    third |= {"promoted": "cwku_0.7", "promoted_by_dataset": picks}
    text = comma_separated(scores_table(third, record))
    assert "42.11,MOT17," in text
    assert '42.12,"MOT20, DanceTrack",' in text
    path = [[each["HOTA"] for each in tracker.values()] for tracker in trackers(record)]
    assert path[3] == [68.09, 68.03, 57.92]
    assert path[9] == [68.62, 68.26, 60.17]  # Not step 9's scores on appearance alone.
    assert path[13] == [70.34, 69.69, 63.27]  # DanceTrack has no interpolation.


def test_missing_rows_and_evidence_get_no_figures():
    record = small_study()
    first = record["steps"][0]
    first["variants"].append(row("gone", {}, status="not_run", reason="no embeddings for A"))
    for each in first["variants"][:3]:
        each["results"]["A"] |= {"interval": None, "held_out_gain": None}
    scores, evidence = scores_table(first, record), evidence_table(first, record)
    assert [cell.text for cell in scores.rows[-1]] == ["gone", *["–"] * 10]
    assert scores.notes == ["Not run (gone): no embeddings for A."]
    assert [cell.text for cell in evidence.rows[0]] == [
        *("new", "helps", "+2.00", "+2.00", "0.10"),
        *("+2.00", "+2.00", "0.10", "+1.70", "+2.40", "+1.95"),
    ]


@pytest.mark.parametrize(
    ("on_a", "on_b", "expected"),
    [
        ({}, {}, "Whether the detector was trained on scored frames is unknown."),
        (
            {"detector": True},
            {"detector": False},
            "The detector was trained on scored frames of A, but not of B.",
        ),
        (
            {"detector": False, "embedder": None, "aflink": False},
            {"detector": False, "embedder": True, "aflink": False},
            "The embedder was trained on scored frames of B. Whether the embedder was trained on "
            "scored frames of A is unknown. No scored frame was used to train the detector or "
            "AFLink.",
        ),
    ],
)
def test_training_overlap_in_words(on_a, on_b, expected):
    record = small_study()
    record["data"]["A"]["seen_in_training"], record["data"]["B"]["seen_in_training"] = on_a, on_b
    assert " ".join(training_overlap(record)) == expected


def test_a_promotion_is_doubtful_if_any_check_fails():
    record = small_study()
    assert promotions(record)[0].doubts == []
    record["removals"] = [{"step": "first", "status": "ok", "verdict": "within noise"}]
    record["orders"] = [{"holds": {"first": holds}} for holds in (True, False, False)]
    assert promotions(record)[0].doubts == [
        "in the final tracker, its gain is within the noise",
        "it is not kept in 2 of 3 other orders",
    ]
    assert answer.tally(record).endswith("1 was promoted. 1 promotion is doubtful.")


def test_a_helpful_variant_that_the_rule_left_out_is_named():
    record = small_study()
    assert answer.passed_over(record) == []
    record["steps"][0]["promoted"] = None
    assert answer.passed_over(record) == ["Helpful by the evidence, but not promoted: new (first)."]


def test_the_headline_says_where_the_gain_is_only_noise():
    record = small_study()
    record["final"]["B"] |= {"HOTA": 49.9, "verdict": "within noise"}
    assert answer.headline(record) == (
        "The final tracker changes HOTA by +2.00 on A and −0.10 on B. On A, the gain is clear of "
        "the noise; on B, the difference is within the noise."
    )


@pytest.mark.parametrize("scale", [1, -1])
def test_the_survey_agrees_with_itself_and_not_with_its_opposite(scale):
    comparisons = survey.compare(survey_as_study(scale))
    # Table 3 has gains of 0.42, -0.02, -5.31 and 1.16, 0.93, 2.45; the second is noise.
    assert comparisons[0].signs == [scale > 0] * 5
    assert comparisons[0].ranks == [scale > 0] * 2
    assert {same for each in comparisons for same in each.signs + each.ranks} == {scale > 0}
    assert comparisons[8].signs == []  # Step 9 has no incumbent.
    assert "The detector differs" in survey.summary(comparisons)[0]


def test_nothing_is_counted_off_the_papers_path_or_on_other_data():
    record = survey_as_study()
    record["steps"][0]["on_paper_path"] = False
    first = survey.compare(record)[0]
    assert first.signs == first.ranks == []
    assert first.pairs["xywh"]["MOT17"].ours == pytest.approx(1.16)
    assert survey.compare(record | {"simulated": True}) == []
    assert survey.compare(record | {"datasets": ["fish"]}) == []


def test_on_the_papers_path_our_own_rule_decides():
    record = survey_as_study()
    record["settings"]["path"] = "paper"
    differing = [each.step["name"] for each in survey.compare(record) if not each.same_decision]
    # Step 7's winner only ties on MOT20, and EMA does not have the highest mean.
    assert differing == ["extra_distance", "feature_update"]


def test_a_heat_map_keeps_the_grids_orientation():
    table = figures.heat_map("x", result(50.0))
    assert [column.title for column in table.columns] == ["main.limit", "0.5", "0.6", "0.7"]
    assert [[cell.text for cell in line] for line in table.rows] == [
        ["0.7", "49.00", "48.00", "47.00"],
        ["0.8", "50.00", "46.00", "49.50"],
    ]
    assert [cell.text for line in table.rows for cell in line if cell.bold] == ["50.00"]


@pytest.mark.parametrize("shape", [(60,), (60, 2, 3)])
def test_a_heat_map_of_any_grid_shows_the_chosen_point(shape):
    axes = {f"k{index}": list(range(size)) for index, size in enumerate(shape)}
    surface = {"axes": axes, "HOTA": list(range(int(np.prod(shape))))}
    params = {key: values[-1] for key, values in axes.items()}
    table = figures.heat_map("x", result(50.0, surface=surface, params=params))
    assert [line[0].text for line in table.rows] == [str(value) for value in range(2, 60, 3)]
    assert [c.value for line in table.rows for c in line if c.bold] == [np.prod(shape) - 1]


def with_gains(gains):
    """Occlusion rises from one sequence to the next."""
    names = [f"s{index}" for index in range(len(gains))]
    new = result(51.0, 1.0, "helps", names)
    for name, gain in zip(names, gains, strict=True):
        new["sequences"][name]["HOTA"] = 50 + gain
    rows = [row("old", {"A": result(50.0, 0.0, None, names)}), row("new", {"A": new})]
    return study([step("first", rows)])


def test_a_gain_that_follows_occlusion_is_found_given_enough_sequences():
    assert kinds.by_kind(with_gains(range(20)))[0] == [
        "new (first) gains +14.50 with more occlusion, and +4.50 with less."
    ]
    assert "too few sequences (3 in 1 dataset)" in kinds.by_kind(with_gains(range(3)))[0][0]
    assert "No component's gain" in kinds.by_kind(with_gains([1, 2] * 10))[0][0]


def test_a_difference_between_datasets_is_no_trend():
    easy = [(0.1 + index / 100, index % 2) for index in range(12)]
    hard = [(0.7 + index / 100, 9 + index % 2) for index in range(12)]
    assert kinds.trend([easy, hard]).p > 0.3


def test_trends_agree_with_scipy_and_are_rare_in_noise():
    generator = np.random.default_rng(0)
    measure = np.arange(25.0)
    gains = np.round(measure / 10 + generator.normal(size=25))
    z = stats.spearmanr(measure, gains).statistic * 24**0.5
    assert kinds.trend([list(zip(measure, gains, strict=True))]).p == pytest.approx(
        2 * stats.norm.sf(z)
    )
    p_values = generator.random(40) ** 4
    found = stats.false_discovery_control(p_values) <= 0.05
    assert found.any()
    assert ((p_values <= kinds.cutoff(p_values)) == found).all()
    noise = [kinds.trend([generator.random((n, 2)) for n in (3, 7, 25)]).p for _ in range(1000)]
    assert np.mean(np.array(noise) < 0.05) < 0.065


@pytest.mark.parametrize(
    "decision",
    [
        "{} is promoted: it helps on every dataset.",
        "The survey's choice is taken: {}.",
        "The survey's choice is taken: {} on A, {} on B.",
        "The survey's choice, {} or {}, cannot run, so the tracker stays as it is.",
    ],
)
def test_a_caption_names_rows_by_their_labels(decision):
    record = survey_as_study()
    first = record["steps"][0] | {"decision": decision.format("on", "xywh")}
    first["variants"][1] |= {"name": "on", "label": "With it"}
    first["variants"][2] |= {"label": "x, y, w, h"}
    assert scores_table(first, record).caption[0] == decision.format("With it", "x, y, w, h")
