"""A study beside the survey's published figures: gains, their signs and ranks, and decisions."""

import csv
import math
from dataclasses import dataclass, field, replace
from importlib import resources
from itertools import combinations

from ablation.data.layout import benchmark_of
from ablation.report.path import ABOVE_NOISE, label_of, promoted_rows, row_named
from ablation.report.table import Cell, Column, Table, block, label, number, word
from ablation.report.wording import caveats, counted, listed
from ablation.study.promotion import Contender, choose, promote
from ablation.study.records import StepRecord, StudyRecord

BENCHMARKS = ("MOT17", "MOT20", "DanceTrack")
DETECTOR = (
    "The detector differs from the survey's, whose weights are not public, so only signs and "
    "ranks can be compared."
)
COUNTING = (
    "A gain is counted only on the paper's path, where ours clears the noise on that dataset and "
    "the published one also exceeds our noise."
)


@dataclass
class Published:
    """One of the survey's tables. Gains are from `reference`: the incumbent, else the choice."""

    hota: dict[tuple[str, str], float] = field(default_factory=dict)  # By variant and dataset.
    chosen: list[str] = field(default_factory=list)
    incumbent: str | None = None

    @property
    def reference(self) -> str:
        return self.incumbent or self.chosen[0]

    def gain(self, variant: str, dataset: str) -> float | None:
        score = self.hota.get((variant, dataset))
        return None if score is None else round(score - self.hota[self.reference, dataset], 2)


def published_tables() -> dict[str, Published]:
    tables: dict[str, Published] = {}
    text = resources.files("results").joinpath("survey.csv").read_text(encoding="utf-8")
    for row in csv.DictReader(text.splitlines()):
        if not row["step"]:
            continue  # Table 16 is no step.
        table, variant = tables.setdefault(row["step_name"], Published()), row["variant"]
        table.hota[variant, row["dataset"]] = float(row["HOTA"])
        if row["incumbent"] == "yes":
            table.incumbent = variant
        if row["promoted"] in ("yes", "ambiguous") and variant not in table.chosen:
            table.chosen.append(variant)
    return tables


@dataclass(frozen=True)
class Pair:
    """The published gain of one row on one dataset, and ours."""

    paper: float | None
    ours: float | None
    noise: float = 0.0
    same_sign: bool | None = None  # None where it is not counted.


@dataclass(frozen=True)
class Comparison:
    """Of one step."""

    step: StepRecord
    published: Published
    pairs: dict[str, dict[str, Pair]]  # By variant and dataset.
    ours: str | None  # The row that our scores pick; None where no variant ran.

    @property
    def signs(self) -> list[bool]:
        pairs = (pair for row in self.pairs.values() for pair in row.values())
        return [pair.same_sign for pair in pairs if pair.same_sign is not None]

    @property
    def ranks(self) -> list[bool]:
        """For two counted gains on one dataset, further apart than their noise on both sides."""
        orders = []
        for first, second in combinations(self.pairs.values(), 2):
            for a, b in zip(first.values(), second.values(), strict=True):
                if a.same_sign is None or b.same_sign is None:
                    continue
                paper, ours = (a.paper or 0) - (b.paper or 0), (a.ours or 0) - (b.ours or 0)
                if min(abs(paper), abs(ours)) > math.hypot(a.noise, b.noise):
                    orders.append(paper * ours > 0)
        return orders

    @property
    def same_decision(self) -> bool | None:
        """None where the survey's choice, or all of its rivals, could not run."""
        rows = (row_named(self.step, name) for name in self.published.chosen)
        comparable = self.ours is not None and any(row and row["results"] for row in rows)
        return self.ours in self.published.chosen if comparable else None


def benchmarks(record: StudyRecord) -> dict[str, str]:
    """The survey's name for each of the study's datasets that it has."""
    names = {name: benchmark_of(name) for name in record["datasets"] if not record["simulated"]}
    return {name: known for name, known in names.items() if known and known in BENCHMARKS}


def compare(record: StudyRecord) -> list[Comparison]:
    tables, names = published_tables(), benchmarks(record)
    comparisons = []
    for step in record["steps"]:
        if names and step["table"] and (table := tables.get(step["name"])):
            variants = dict.fromkeys(v for v, _ in table.hota if v != table.reference)
            pairs = {
                variant: {name: _pair(step, table, variant, name, names[name]) for name in names}
                for variant in variants
            }
            comparisons.append(Comparison(step, table, pairs, _own_pick(step, record)))
    return comparisons


def _pair(step: StepRecord, table: Published, variant: str, dataset: str, benchmark: str) -> Pair:
    paper = table.gain(variant, benchmark)
    rows = row_named(step, variant), row_named(step, table.reference)
    result, reference = (row["results"].get(dataset) if row else None for row in rows)
    if not result or not reference:
        return Pair(paper, None)
    ours, noise = result["HOTA"] - reference["HOTA"], result["noise"] or 0.0
    on_path = step["on_paper_path"] and step["incumbent"] == table.incumbent
    if on_path and result["verdict"] in ABOVE_NOISE and paper and abs(paper) > noise:
        return Pair(paper, ours, noise, paper * ours > 0)
    return Pair(paper, ours, noise)


def _own_pick(step: StepRecord, record: StudyRecord) -> str | None:
    """With path=paper the study followed the survey, so its rule is applied here instead."""
    rows = {
        row["name"]: Contender(
            row["name"],
            {name: each["HOTA"] for name, each in row["results"].items()},
            row["verdict"],
        )
        for row in step["variants"]
        if row["results"]
    }
    incumbent = rows.pop(step["incumbent"] or "", None)
    if not rows:
        return None
    if record["settings"]["path"] != "paper":
        return next((row["name"] for row in promoted_rows(step)), step["incumbent"])
    if incumbent is None:
        return choose([*rows.values()])
    return promote(record["settings"]["rule"], incumbent.scores, [*rows.values()]) or incumbent.name


def summary(comparisons: list[Comparison]) -> list[str]:
    if not comparisons:
        return []
    signs = [same for each in comparisons for same in each.signs]
    ranks = [same for each in comparisons for same in each.ranks]
    decided = [each for each in comparisons if each.same_decision is not None]
    differing = [each.step["title"] for each in decided if not each.same_decision]
    sentences = [DETECTOR]
    if signs:
        sentences.append(f"The sign agrees in {sum(signs)} of {counted(len(signs), 'clear gain')}.")
    else:
        sentences.append(
            "No gain is both above the noise and on the paper's path: none is counted."
        )
    if ranks:
        sentences.append(
            f"The order agrees in {sum(ranks)} of {counted(len(ranks), 'pair')} of them."
        )
    if decided:
        same = f"{len(decided) - len(differing)} of {counted(len(decided), 'step')}"
        where = f". It differs for {listed(differing)}" if differing else ""
        sentences.append(f"The decision is the same in {same}{where}.")
    if off := sum(not each.step["on_paper_path"] for each in comparisons):
        sentences.append(
            f"Off the paper's path, with another incoming tracker: {counted(off, 'step')}. "
            "The setting path=paper keeps to it as far as the inputs allow."
        )
    return sentences


def decisions_table(comparisons: list[Comparison], record: StudyRecord) -> Table | None:
    def share(agreements: list[bool]) -> Cell:
        return Cell(f"{sum(agreements)} of {len(agreements)}") if agreements else number(None)

    rows = [
        [
            Cell(each.step["title"]),
            Cell(listed((label_of(each.step, name) for name in each.published.chosen), "or")),
            Cell(label_of(each.step, each.ours) if each.ours else "not run"),
            word({True: "same", False: "differs", None: None}[each.same_decision]),
            Cell("on" if each.step["on_paper_path"] else "off"),
            *(share(each.signs), share(each.ranks)),
        ]
        for each in comparisons
    ]
    if not rows:
        return None
    notes = [COUNTING, "Ranks: pairs of counted gains that differ by more than their noise."]
    if record["settings"]["path"] == "paper":
        notes.append("The study followed the survey; ours is what its own rule would have picked.")
    if any(len(each.published.chosen) > 1 for each in comparisons):
        notes.append("The survey has several where it picks by dataset, or leaves its choice open.")
    columns = [
        *map(label, ("Step", "The survey keeps", "Ours", "Decision", "Paper's path")),
        *(Column("Same sign"), Column("Same rank")),
    ]
    title = "Our decisions beside the survey's"
    return Table("survey_decisions", title, columns, rows, [DETECTOR, *caveats(record)], notes)


def gains_table(comparisons: list[Comparison], record: StudyRecord) -> Table | None:
    rows, notes = [], [COUNTING]
    for each in comparisons:
        step = each.step
        rows += block(
            step["title"] + ("" if step["on_paper_path"] else " †"),
            (
                [Cell(label_of(step, variant)), *(c for p in pairs.values() for c in _cells(p))]
                for variant, pairs in each.pairs.items()
            ),
        )
        if each.published.incumbent is None:
            reference = label_of(step, each.published.reference)
            notes.append(f"{step['title']} has no incumbent; its gains are over {reference}.")
    if not rows:
        return None
    if not all(each.step["on_paper_path"] for each in comparisons):
        notes.append("† Off the paper's path.")
    titles = ("Paper", "Ours", "Sign")
    return Table(
        "survey_gains",
        "Our gains beside the survey's",
        [
            label("Step"),
            label("Variant"),
            *(Column(t, n) for n in benchmarks(record) for t in titles),
        ],
        rows,
        ["Gains in HOTA over the survey's incumbent row.", DETECTOR, *caveats(record)],
        notes,
        bold="counted",
    )


def _cells(pair: Pair) -> list[Cell]:
    ours = replace(number(pair.ours, signed=True), bold=pair.same_sign is not None)
    sign = {True: "same", False: "differs", None: None}[pair.same_sign]
    return [number(pair.paper, signed=True), ours, word(sign)]
