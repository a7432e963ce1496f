"""A comparison as tables: the trackers, the evidence, the classes and the detections."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from ablation.compare.compare import Record
from ablation.compare.entrants import file_name
from ablation.compare.sheet import Sheet, caveats, tuning_sentence
from ablation.report.step_tables import BEST, CLEAR, EVIDENCE, evidence_grid
from ablation.report.table import Cell, Column, Table, block, figure, label, number, word
from ablation.report.wording import SIMULATED, counted, listed
from ablation.scoring.detection import BACKGROUND
from ablation.study.evidence import ENOUGH_FOR_INTERVAL

SCORES = ("HOTA", "DetA", "AssA", "LocA", "MOTA", "IDF1")
COUNTS = {"IDSW": "IDSW", "Boxes": "Dets", "Ids": "IDs"}
TRUE_COUNTS = {"True boxes": "GT_Dets", "True ids": "GT_IDs"}
AVERAGES = ("mAP", "AP50", "AP75", "mAR")
VIEWS = {"all": "class-blind", "mean": "the mean over the classes that have ground truth"}
SEQUENCES = "sequences"  # The name of the one table that is too long for a terminal.

Lines = Callable[[Record], Iterable[Sequence[Cell]]]


def comparison_sheet(record: Record) -> Sheet:
    best = max(record["rows"], key=lambda row: row["HOTA"])
    on = f" on {best['detector']}" if best["detector"] else ""
    tables = [_scores(record), *_evidence(record), *_effects(record), *_classes(record)]
    return Sheet(
        f"Trackers on {record['dataset']}{' (simulated data)' * record['simulated']}",
        f"The highest HOTA is {figure(best['HOTA'])}: {best['label']}{on}.",
        [SIMULATED] * record["simulated"] + record["notes"],
        [*tables, _sequences(record), *_detections(record)],
        record["command"],
    )


def _grid(
    rows: Sequence[Record], columns: Iterable[Column], lines: Lines
) -> tuple[list[Column], list[list[Cell]]]:
    """Each row's lines under its detector and its tracker."""
    by_detector = {
        detector: [line for row in group for line in block(row["label"], lines(row))]
        for detector, group in groupby(rows, lambda row: row["detector"])
    }
    if list(by_detector) == [None]:
        return [label("Results"), *columns], by_detector[None]
    cells = [line for name, each in by_detector.items() for line in block(name or "results", each)]
    return [label("Detector"), label("Tracker"), *columns], cells


def _scores(record: Record) -> Table:
    rows = record["rows"]
    best = {metric: max(round(row[metric], 2) for row in rows) for metric in SCORES}

    def lines(row: Record) -> Iterator[list[Cell]]:
        marked = {m: len(rows) > 1 and round(row[m], 2) == best[m] for m in SCORES}
        scores = [replace(number(row[metric]), bold=marked[metric]) for metric in SCORES]
        yield scores + [number(row[key], 0) for key in COUNTS.values()]

    grid = _grid(rows, map(Column, (*SCORES, *COUNTS)), lines)
    edges = [f"{row['label']} on {row['detector']}" for row in rows if row["edge"]]
    notes = [f"Best on the edge of its grid: {'; '.join(edges)}."] if edges else []
    return Table(
        "trackers", f"Trackers on {record['dataset']}", *grid, _protocol(record), notes, bold=BEST
    )


def _protocol(record: Record) -> list[str]:
    first, settings = record["rows"][0], record["settings"]
    view = VIEWS.get(settings["view"], f"class {settings['view']}")
    sentences = [
        f"Split {record['split']}, {counted(len(first['sequences']), 'sequence')} with "
        f"{first['GT_Dets']:,} true boxes and {first['GT_IDs']:,} ids, "
        f"{record['rules']} rules, {view}."
    ]
    if record["tuned"]:
        sentences.append(tuning_sentence(settings, first, "detector"))
        sentences += ["Folders of results are as they came."] * (not record["rows"][-1]["detector"])
    elif first["detector"]:
        sentences.append("No threshold is tuned.")
    if changed := [f"{key}={value}" for key, value in settings["tracker"].items()]:
        sentences.append(f"Every tracker has {listed(changed)}.")
    return [*sentences, *caveats(record), *record["notes"]]


def _evidence(record: Record) -> Iterator[Table]:
    if not (rows := [row for row in record["rows"] if row["reference"]]):
        return
    columns, numbers = evidence_grid([{"": row} for row in rows], [""])
    cells, judged = iter(numbers), any(row["verdict"] for row in rows)
    verdicts = {"helps": "better", "hurts": "worse", "inert": "the same"}

    def lines(row: Record) -> Iterator[list[Cell]]:
        verdict = replace(word(verdicts.get(row["verdict"], row["verdict"])), tone=row["verdict"])
        yield next(cells) + [verdict] * judged

    first, sequences = record["rows"][0], record["effective_sequences"]
    notes = [EVIDENCE if judged else "Low and high bound the 95% interval over sequences."]
    if first["detector"] and not rows[-1]["detector"]:
        notes.append(f"Folders of results are measured from the first row, on {first['detector']}.")
    if sequences < ENOUGH_FOR_INTERVAL:
        notes = notes * judged + [
            f"Too few sequences for an interval (by weight, {sequences:.1f})."
        ]
    same = " on the same detections" * (len(record["data"]) > 1)
    grid = _grid(rows, columns + [label("Verdict")] * judged, lines)
    title = f"Gain in HOTA over {first['label']}{same}"
    yield Table("evidence", title, *grid, caveats(record), notes, bold=CLEAR * judged)


def _effects(record: Record) -> Iterator[Table]:
    rows, shares = [], []
    for factor, effect in record["effects"].items():
        rows += block(factor, ([Cell(k), number(hota)] for k, hota in effect["HOTA"].items()))
        shares += [f"the {factor} {effect['share']:.0f}%"] if effect["share"] is not None else []
    if rows:
        notes = [f"Shares of HOTA's sum of squares: {listed(shares)}."]
        columns = [label("Factor"), label("Level"), Column("Mean HOTA")]
        yield Table(
            "effects",
            "The effect of each factor",
            columns,
            rows,
            caveats(record),
            notes * bool(shares),
        )


def _classes(record: Record) -> Iterator[Table]:
    if "classes" not in record["rows"][0]:
        return
    counts = {"Boxes": "Dets", "Ids": "IDs"} | TRUE_COUNTS

    def lines(row: Record) -> Iterator[list[Cell]]:
        views = [("(mean)", row["views"]["mean"]), ("(class-blind)", row["views"]["all"])]
        for name, metrics in (*row["classes"].items(), *views):
            scores = [number(metrics[m] if metrics["GT_Dets"] else None) for m in SCORES[:3]]
            yield [Cell(name), *scores, *(number(metrics[key], 0) for key in counts.values())]

    grid = _grid(record["rows"], [label("Class"), *map(Column, (*SCORES[:3], *counts))], lines)
    notes = ["Each box counts for its own label only."]
    if any(not each["GT_Dets"] for each in record["rows"][0]["classes"].values()):
        notes.append("A dash means no ground truth: that class is not in the mean.")
    yield Table("classes", "By class", *grid, caveats(record), notes)


def _sequences(record: Record) -> Table:
    metrics = ("HOTA", "DetA", "AssA", "MOTA", "IDF1", "IDSW")

    def lines(row: Record) -> Iterator[list[Cell]]:
        for name, each in row["sequences"].items():
            yield [Cell(name), *(number(each[m], 0 if m == "IDSW" else 2) for m in metrics)]

    grid = _grid(record["rows"], [label("Sequence"), *map(Column, metrics)], lines)
    return Table(SEQUENCES, "By sequence", *grid, caveats(record))


def _detections(record: Record) -> Iterator[Table]:
    if not (found := record.get("detections")):
        return
    rows = [line for name, each in found.items() for line in block(name, _averages(each))]
    columns = [label("Detector"), label("Ground truth"), *map(Column, ("Boxes", *AVERAGES))]
    notes = ["For a size or an occlusion level, the other ground truth is ignored, not deleted."]
    yield Table(
        "detections", "COCO scores of the detections", columns, rows, caveats(record), notes
    )
    for name, each in found.items():
        matrix = each["confusion"]
        seen = [c for c in matrix if any(counts[c] for counts in matrix.values())]
        yield Table(
            f"confusion_{file_name(name).replace('-', '_')}",
            f"What {name} takes each class for",
            [label("True class"), *map(Column, seen)],
            [
                [Cell(true), *(number(counts[c], 0) for c in seen)]
                for true, counts in matrix.items()
            ],
            caveats(record),
            [f"Scores from 0.5, matched at IoU 0.5. {BACKGROUND}: misses and false positives."],
        )


def _averages(found: Record) -> Iterator[list[Cell]]:
    parts = {"all": found["overall"]}
    for group, prefix in (("classes", "class"), ("sizes", "size"), ("occlusion", "occlusion")):
        if len(found[group]) > 1:
            parts |= {f"{prefix} {name}": scores for name, scores in found[group].items()}
    for name, scores in parts.items():
        percent = [number(None if scores[key] is None else 100 * scores[key]) for key in AVERAGES]
        yield [Cell(name), number(scores["boxes"], 0), *percent]
