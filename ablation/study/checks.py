"""Checks of the greedy path: does each promotion still count, and would another order agree?"""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from ablation.study.comparison import weigh
from ablation.study.evidence import overall_verdict
from ablation.study.records import Order, Removal, StepRecord
from ablation.study.search import Arm, Entry, Found, Search
from ablation.study.steps import Step
from ablation.study.walk import Taken, Walk, tuned_or_fail
from tracker.config import Config

SHUFFLES = 50  # Draws for each order asked for; few steps allow few orders.


@dataclass(frozen=True)
class Promotion:
    """The keys that a step changed, with their values before and after it, by dataset."""

    record: StepRecord
    before: dict[str, dict[str, object]]
    after: dict[str, dict[str, object]]
    offline: bool

    @classmethod
    def of(cls, taken: Taken) -> "Promotion | None":
        if taken.step.kind == "choose" or taken.record["promoted"] is None:
            return None
        row = next(each for each in taken.rows if each.variant.name == taken.record["promoted"])
        keys = [*row.variant.overrides, *row.variant.own]
        before, after = {}, {}
        for name in row.configs:
            old, new = taken.before[name].config, taken.after[name].config
            changed = [key for key in keys if key.startswith("plugin.") or old[key] != new[key]]
            before[name], after[name] = _values(old, changed), _values(new, changed)
        alone = Config(row.variant.overrides)
        offline = alone.online() != alone or any(key.startswith("post.") for key in keys)
        return cls(taken.record, before, after, offline)

    def stands_in(self, final: Arm) -> bool:
        """False once a later step has replaced it with a rival."""
        return all(
            final[name].config.get(key) == value
            for name, values in self.after.items()
            for key, value in values.items()
        )


def _values(config: Config, keys: Sequence[str]) -> dict[str, object]:
    """A plug-in is put back whole, or taken out if it was not there."""
    plugins = {key.rpartition(".")[0] for key in keys if key.startswith("plugin.")}
    present = {k: config[k] for k in config if k in keys or k.rpartition(".")[0] in plugins}
    return {f"{plugin}.file": None for plugin in plugins} | present


def without_post_processing(search: Search, final: Arm) -> Arm:
    configs = {name: each.config.online() for name, each in final.items()}
    if all(configs[name].key == each.config.key for name, each in final.items()):
        return final
    return tuned_or_fail(search, Entry(configs, near=final), "the online tracker").tuned


def removals(
    search: Search, promotions: Sequence[Promotion], final: Arm, online: Arm
) -> list[tuple[Removal, Found]]:
    """Each promotion is undone alone, and the rest is tuned again with the usual budget."""
    promotions = [each for each in promotions if each.stands_in(final)]
    wholes = [final if each.offline else online for each in promotions]
    entries = [
        Entry(
            {name: whole[name].config.replace(old) for name, old in each.before.items()}, {}, whole
        )
        for each, whole in zip(promotions, wholes, strict=True)
    ]
    comparisons = sum(len(entry.configs) for entry in entries)
    return [
        (_removal(each.record, whole, found, comparisons), found)
        for each, whole, found in zip(promotions, wholes, search.tune(entries), strict=True)
    ]


def _removal(step: StepRecord, whole: Arm, found: Found, comparisons: int) -> Removal:
    results = {name: weigh(whole[name], rest, comparisons) for name, rest in found.tuned.items()}
    verdict = overall_verdict(results.values())
    return Removal(
        step=step["name"],
        variant=str(step["promoted"]),
        replaced_by=str(step["incumbent"]),
        status="failed" if found.error else "inert" if verdict == "inert" else "ok",
        verdict=verdict,
        HOTA_without={name: rest.outcome.hota for name, rest in found.tuned.items()},
        results=results,
    )


def other_orders(
    steps: Sequence[Step], asked: int | list[list[str]], seed: int
) -> list[list[Step]]:
    """The orders listed, or up to that many random ones that keep `after` and `last`."""
    by_name = {step.name: step for step in steps}
    if isinstance(asked, list):
        return [[by_name[name] for name in order] for order in asked]
    generator = random.Random(seed)
    drawn = dict.fromkeys(_shuffled(steps, generator) for _ in range(SHUFFLES * asked))
    others = [order for order in drawn if order != tuple(by_name)]
    return [[by_name[name] for name in order] for order in others[:asked]]


def _shuffled(steps: Sequence[Step], generator: random.Random) -> tuple[str, ...]:
    waiting, order = {step.name: step for step in steps}, []
    while waiting:
        free = [step for step in waiting.values() if not waiting.keys() & step.after]
        step = generator.choice([s for s in free if not s.last] or free or [*waiting.values()])
        order.append(waiting.pop(step.name).name)
    return tuple(order)


def kept(step: StepRecord) -> str | None:
    return step["promoted"] or step["incumbent"]


def walk_again(walk: Walk, order: Sequence[Step], own: Sequence[StepRecord]) -> Order:
    """`own` is the study's record, to which the decisions are compared."""
    outcome = {step.name: kept(walk.take(step).record) for step in order}
    return Order(
        steps=list(outcome),
        kept=outcome,
        holds={step["name"]: outcome[step["name"]] == kept(step) for step in own},
        HOTA={name: tuned.outcome.hota for name, tuned in walk.tracker.items()},
    )
