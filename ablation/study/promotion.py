"""Which row of a table is taken into the next step."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import fmean

from ablation.study.records import Verdict

Scores = Mapping[str, float]  # HOTA by dataset


@dataclass(frozen=True)
class Contender:
    """A row with scores, on the datasets that it applies to."""

    name: str
    scores: Scores
    verdict: Verdict | None = None


def higher_everywhere(row: Contender, incumbent: Scores) -> bool:
    """The survey's stated rule, at full precision."""
    return all(score > incumbent[dataset] for dataset, score in row.scores.items())


def no_harm(row: Contender, incumbent: Scores) -> bool:
    """At two decimals no dataset falls and one rises: what the survey does at its step 7."""
    pairs = [(round(score, 2), round(incumbent[name], 2)) for name, score in row.scores.items()]
    return all(new >= old for new, old in pairs) and any(new > old for new, old in pairs)


def significant(row: Contender, incumbent: Scores) -> bool:
    return row.verdict == "helps"


@dataclass(frozen=True)
class Rule:
    passes: Callable[[Contender, Scores], bool]
    wording: str  # completes "No variant ..."


RULES = {
    "survey": Rule(higher_everywhere, "raises HOTA on every dataset"),
    "no_harm": Rule(no_harm, "raises HOTA on some dataset and lowers it on none"),
    "significant": Rule(significant, "clearly helps"),
}


def promote(rule: str, incumbent: Scores, rows: list[Contender]) -> str | None:
    """Of the rows that pass the rule, the highest mean gain wins; of equals, the first."""

    def mean_gain(row: Contender) -> float:
        return fmean(score - incumbent[dataset] for dataset, score in row.scores.items())

    passing = [row for row in rows if RULES[rule].passes(row, incumbent)]
    return max(passing, key=mean_gain).name if passing else None


def choose(rows: list[Contender]) -> str | None:
    """Without an incumbent, the highest mean HOTA wins; of equals, the first."""
    return max(rows, key=lambda row: fmean(row.scores.values())).name if rows else None
