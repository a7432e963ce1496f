"""The tables about a whole study: its data, its final tracker, and the checks of its path."""

from ablation.report.path import label_of, latest
from ablation.report.step_tables import (
    BEST,
    CLEAR,
    evidence_grid,
    evidence_notes,
    score_cells,
    score_columns,
    shade,
)
from ablation.report.table import MISSING, Cell, Column, Table, block, figure, label, number, word
from ablation.report.wording import caveats, counted, selection
from ablation.study.records import Result, StudyRecord


def data_table(record: StudyRecord) -> Table | None:
    data = record["data"]
    if not data:
        return None
    infos = list(data.values())
    rows = [
        [Cell("Split"), *(Cell(info["split"]) for info in infos)],
        [Cell("Scoring rules"), *(Cell(info["rules"]) for info in infos)],
        [Cell("Detections"), *(Cell(info["det"] or MISSING) for info in infos)],
        [Cell("Sequences"), *(number(len(info["sequences"]), 0) for info in infos)],
        [Cell("Sequences by weight"), *(number(info["effective_sequences"], 1) for info in infos)],
    ]
    for key in dict.fromkeys(key for info in infos for key in info["statistics"]):
        if key != "sequences":
            title = key.replace("_", " ").capitalize()
            rows.append([Cell(title), *(_statistic(info["statistics"].get(key)) for info in infos)])
    caption = ["Measured on the scored frames; the survey's Table 2 is of whole training sets."]
    columns = [label("Statistic"), *map(Column, data)]
    return Table(
        "02_datasets", "The datasets", columns, rows, caption + caveats(record), number="2"
    )


def _statistic(value: object) -> Cell:
    if isinstance(value, bool):
        return Cell("yes" if value else "no")
    if isinstance(value, int | float):
        return number(value, 0 if isinstance(value, int) else 3 if abs(value) < 1 else 2)
    return number(None) if value is None else Cell(str(value))


def _finals(record: StudyRecord) -> dict[str, dict[str, Result]]:
    online, final = record["final_online"], record["final"]
    if all(online[name]["HOTA"] == final[name]["HOTA"] for name in final):
        return {"Final tracker": final}
    return {"Final tracker": online, "With post-processing": final}


def final_table(record: StudyRecord) -> Table | None:
    if not record["final"]:
        return None
    datasets, baseline = record["datasets"], record["baseline"]
    rows = {"Baseline": baseline} | _finals(record)
    rivals = list(rows.values())
    cells = [
        [Cell(title), *(c for name in datasets for c in score_cells(row, rivals, baseline, name))]
        for title, row in rows.items()
    ]
    return Table(
        "16_final",
        "The baseline and the final tracker",
        score_columns("Tracker", datasets),
        [*cells[:-1], shade(cells[-1])],
        caveats(record),
        number="16",
        shaded="the study's result",
        underlined="HOTA above the baseline's",
        bold=BEST,
    )


def final_evidence_table(record: StudyRecord) -> Table | None:
    if not record["final"]:
        return None
    finals = _finals(record)
    columns, cells = evidence_grid(list(finals.values()), record["datasets"])
    return Table(
        "16_final_evidence",
        "The final tracker: the evidence",
        [label("Tracker"), *columns],
        [[Cell(title), *rest] for title, rest in zip(finals, cells, strict=True)],
        ["Gains in HOTA over the baseline.", *selection(record), *caveats(record)],
        evidence_notes(record),
        "16a",
        bold=CLEAR,
    )


def removals_table(record: StudyRecord) -> Table | None:
    if not (removals := record["removals"]):
        return None
    steps = {step["name"]: step for step in record["steps"]}
    columns, cells = evidence_grid([each["results"] for each in removals], record["datasets"])
    rows = [
        [
            Cell(label_of(steps[each["step"]], each["variant"])),
            word("failed" if each["status"] == "failed" else each["verdict"]),
            *rest,
        ]
        for each, rest in zip(removals, cells, strict=True)
    ]
    return Table(
        "removals",
        "What each promotion is worth in the final tracker",
        [label("Component"), label("Verdict"), *columns],
        rows,
        [
            "HOTA of the final tracker minus that of the same tracker without the component, tuned "
            "again. A positive gain means that the component still earns its place.",
            *caveats(record),
        ],
        evidence_notes(record),
        bold=CLEAR,
    )


def orders_table(record: StudyRecord) -> Table | None:
    if not (orders := record["orders"]):
        return None
    rows = []
    for step in record["steps"]:
        name = step["name"]
        holds = sum(order["holds"][name] for order in orders)
        others = [order["kept"][name] for order in orders if not order["holds"][name]]
        rows.append(
            [
                Cell(step["title"]),
                Cell(label_of(step, step["promoted"] or step["incumbent"])),
                Cell(f"{holds} of {len(orders)}", holds),
                Cell("; ".join(dict.fromkeys(label_of(step, each) for each in others))),
            ]
        )
    notes = []
    for name, result in latest(record).items():
        scores = [order["HOTA"][name] for order in orders]
        reach = " to ".join(dict.fromkeys(map(figure, (min(scores), max(scores)))))
        notes.append(f"Final HOTA on {name}: {reach}, against the study's {result['HOTA']:.2f}.")
    return Table(
        "orders",
        "The same steps in other orders",
        [label("Step"), label("The study kept"), Column("Holds in"), label("Kept instead")],
        rows,
        [f"The decisions of {counted(len(orders), 'other order')}.", *caveats(record)],
        notes,
    )


def sequences_table(record: StudyRecord) -> Table | None:
    tracker, rows = latest(record), []
    if not tracker:
        return None
    for name, info in record["data"].items():
        cells = []
        for sequence, facts in info["sequences"].items():
            before = record["baseline"][name]["sequences"][sequence]["HOTA"]
            after = tracker[name]["sequences"][sequence]
            cells.append(
                [
                    Cell(sequence),
                    *(number(before), number(after["HOTA"])),
                    number(after["HOTA"] - before, signed=True),
                    *(number(after["MOTA"]), number(after["IDF1"]), number(after["IDSW"], 0)),
                    *(number(facts["frames"], 0), number(facts["boxes"], 0)),
                    *(number(facts["OCOM"], 3), number(facts["MCOM"], 3)),
                ]
            )
        rows += block(name, cells)
    last = "Final tracker" if record["final"] else "Tracker so far"
    columns = [
        *(label("Dataset"), label("Sequence"), Column("HOTA", "Baseline")),
        *(Column(title, last) for title in ("HOTA", "Gain", "MOTA", "IDF1", "IDSW")),
        *map(Column, ("Frames", "Boxes", "OCOM", "MCOM")),
    ]
    caption = "OCOM measures occlusion and MCOM erratic motion, from 0 to 1; higher is harder."
    return Table("sequences", "Each sequence", columns, rows, [caption, *caveats(record)])
