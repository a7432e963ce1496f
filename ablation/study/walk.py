"""The greedy walk: each step's rows are tuned and compared, and one tracker goes on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from ablation.data.sequence import Dataset
from ablation.settings import leaked_inputs, provided_inputs
from ablation.study import promotion
from ablation.study.comparison import results_of
from ablation.study.evidence import overall_verdict
from ablation.study.records import Status, StepRecord, VariantRecord
from ablation.study.search import Arm, Entry, Found, Search
from ablation.study.steps import INCUMBENT, Step, Variant
from tracker.config import Config

FIRST_TABLE = 3
INPUTS = {
    "embeddings": "embeddings",
    "gmc": "GMC camera motion",
    "ecc": "ECC camera motion",
    "aflink": "AFLink model",
}

Provide = Callable[[str, Dataset], str]  # Gives the command that makes a missing input.


class StudyFailed(Exception):
    """The study cannot go on, or its result cannot be trusted."""


@dataclass
class Row:
    variant: Variant
    configs: dict[str, Config] = field(default_factory=dict)  # Of the datasets it applies to.
    left_out: dict[str, str] = field(default_factory=dict)
    missing: dict[str, list[Dataset]] = field(default_factory=dict)  # Who lacks each input.
    is_incumbent: bool = False
    found: Found = field(default_factory=Found)

    @property
    def to_run(self) -> bool:
        return bool(self.configs and not self.missing and not self.is_incumbent)

    def commands(self, provide: Provide) -> list[str]:
        wanted = [provide(need, each) for need, lack in self.missing.items() for each in lack]
        return list(dict.fromkeys(wanted))

    def obstacle(self) -> tuple[Status, str] | None:
        """Why it has no scores."""
        if self.missing:
            return "not_run", "; ".join(_lacking(*each) for each in self.missing.items())
        if not self.configs:
            return "not_applicable", "; ".join(dict.fromkeys(self.left_out.values()))
        return ("failed", self.found.error) if self.found.error else None


def _lacking(need: str, datasets: list[Dataset]) -> str:
    lack = f"no {INPUTS.get(need, need)} for {', '.join(dict.fromkeys(d.name for d in datasets))}"
    leaked = any(need in leaked_inputs(each) for each in datasets)
    return lack + " but one that was trained on the scored frames" * leaked


@dataclass(frozen=True)
class Taken:
    """A finished step, with the trackers that came in and went on."""

    step: Step
    rows: list[Row]
    record: StepRecord
    before: Arm
    after: Arm


def rows_of(step: Step, incoming: Mapping[str, Config], search: Search) -> list[Row]:
    """The step's rows for this tracker. The incumbent is the first that equals it, or is added."""
    rows = [_row(variant, step, incoming, search) for variant in step.variants]
    if step.kind == "choose":
        return rows
    for index, variant in enumerate(step.variants):
        if all(each.replace(variant.overrides).key == each.key for each in incoming.values()):
            rows[index] = Row(variant, dict(incoming), is_incumbent=True)
            return rows
    return [Row(Variant(INCUMBENT, "Incumbent"), dict(incoming), is_incumbent=True), *rows]


def _row(variant: Variant, step: Step, incoming: Mapping[str, Config], search: Search) -> Row:
    row = Row(variant)
    for name, dataset in search.datasets.items():
        if reason := variant.not_on.get(name) or variant.not_on.get(dataset.rules):
            row.left_out[name] = reason
            continue
        row.configs[name] = incoming[name].replace(step.context | variant.overrides)
        usable = [(dataset, provided_inputs(dataset) - leaked_inputs(dataset))]
        if search.training:
            usable.append((search.training[name], provided_inputs(search.training[name])))
        for part, inputs in usable:
            for need in sorted(row.configs[name].needs() - inputs):
                row.missing.setdefault(need, []).append(part)
    return row


def tuned_or_fail(search: Search, entry: Entry, what: str) -> Found:
    [found] = search.tune([entry])
    if found.error:
        raise StudyFailed(f"{what} cannot run: {found.error}")
    return found


@dataclass
class Walk:
    search: Search
    tracker: Arm
    rule: str
    follow_paper: bool = False
    on_paper_path: bool = False
    provide: Provide = lambda need, dataset: ""
    taken: int = 0

    def take(self, step: Step) -> Taken:
        before = self.tracker
        self.on_paper_path &= step.table == FIRST_TABLE + self.taken
        rows = rows_of(step, {name: tuned.config for name, tuned in before.items()}, self.search)
        self._tune(rows)
        records = [self._describe(row, step, rows) for row in rows]
        incumbent = next((row.variant.name for row in rows if row.is_incumbent), None)
        picks, decision = self._decide(step, records, incumbent)
        names = list(picks.values())
        kept = max(names, key=names.count) if names else incumbent
        record = StepRecord(
            name=step.name,
            title=step.title,
            table=step.table,
            kind=step.kind,
            incumbent=incumbent,
            promoted=None if kept == incumbent else kept,
            decision=decision,
            on_paper_path=self.on_paper_path,
            notes=[step.note] if step.note else [],
            variants=records,
        )
        if len(set(names)) > 1:
            record["promoted_by_dataset"] = picks
        by_name = {row.variant.name: row for row in rows}
        self._adopt(step, {dataset: by_name[name] for dataset, name in picks.items()})
        self.on_paper_path &= kept in step.paper
        self.taken += 1
        return Taken(step, rows, record, before, self.tracker)

    def _tune(self, rows: list[Row]) -> None:
        running = [row for row in rows if row.to_run]
        entries = [Entry(row.configs, row.variant.own, self.tracker) for row in running]
        for row, found in zip(running, self.search.tune(entries), strict=True):
            row.found = found
        for row in rows:
            if row.is_incumbent:
                row.found = Found.carried(self.tracker)

    def _describe(self, row: Row, step: Step, rows: list[Row]) -> VariantRecord:
        comparisons = sum(len(each.configs) for each in rows if each.to_run)
        arm = self.tracker if row.is_incumbent else row.found.tuned
        reference = None if step.kind == "choose" else self.tracker
        results = results_of(arm, self.search.datasets, reference, comparisons)
        verdict = overall_verdict(results.values())
        status, reason = row.obstacle() or ("inert" if verdict == "inert" else "ok", None)
        return VariantRecord(
            name=row.variant.name,
            label=row.variant.label,
            status=status,
            verdict=verdict,
            reason=reason,
            commands=row.commands(self.provide),
            notes=[row.variant.note] if row.variant.note else [],
            overrides=row.variant.overrides,
            not_applicable=row.left_out,
            results=results,
        )

    def _decide(
        self, step: Step, records: list[VariantRecord], incumbent: str | None
    ) -> tuple[dict[str, str], str]:
        """The row that each dataset goes on with, where there is one, and why in words."""
        rows = {
            each["name"]: promotion.Contender(
                each["name"],
                {name: r["HOTA"] for name, r in each["results"].items()},
                each["verdict"],
            )
            for each in records
            if each["results"]
        }
        if self.follow_paper and step.paper:
            return self._as_the_paper([rows[name] for name in step.paper if name in rows], step)
        others = [row for name, row in rows.items() if name != incumbent]
        if not others:
            return {}, "No variant can run, so the tracker stays as it is."
        if incumbent is None:
            name, why = promotion.choose(others), "is chosen: it has the highest mean HOTA"
        else:
            name = promotion.promote(self.rule, rows[incumbent].scores, others)
            why = f"is promoted: it {promotion.RULES[self.rule].wording}"
        if name is None:
            return {}, f"The incumbent stays: no variant {promotion.RULES[self.rule].wording}."
        return dict.fromkeys(rows[name].scores, name), f"{name} {why}."

    def _as_the_paper(
        self, rows: list[promotion.Contender], step: Step
    ) -> tuple[dict[str, str], str]:
        if not rows:
            choice = " or ".join(step.paper)
            return {}, f"The survey's choice, {choice}, cannot run, so the tracker stays as it is."
        picks = {
            dataset: max(rows, key=lambda row: sum(row.scores[each] for each in group)).name
            for group in self.search.groups(rows[0].scores)
            for dataset in group
        }
        taken = ", ".join(f"{name} on {dataset}" for dataset, name in picks.items())
        names = set(picks.values())
        return picks, f"The survey's choice is taken: {taken if len(names) > 1 else names.pop()}."

    def _adopt(self, step: Step, picks: Mapping[str, Row]) -> None:
        if step.kind == "promote":
            self.tracker = {**self.tracker, **{n: row.found.tuned[n] for n, row in picks.items()}}
            return
        # A choice was tuned in its context, so only its own keys go into the tracker.
        configs = {name: tuned.config for name, tuned in self.tracker.items()}
        for name, row in picks.items():
            configs[name] = configs[name].replace(row.variant.overrides | row.found.tuned[name].own)
        if all(configs[name].key == tuned.config.key for name, tuned in self.tracker.items()):
            self.tracker = {n: replace(t, config=configs[n]) for n, t in self.tracker.items()}
        else:
            entry = Entry(configs, near=self.tracker)
            self.tracker = tuned_or_fail(self.search, entry, f"the choice of {step.name}").tuned
