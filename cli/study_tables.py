"""A study on the terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich.text import Text

from ablation.study.records import Evidence, Result, StepRecord, StudyRecord, VariantRecord
from cli.terminal import STYLES, print_table, say, say_command

METRICS = ("MOTA", "IDF1", "DetA", "AssA")
DATASETS_ACROSS = 3
MARKS = {"helps": "↑", "hurts": "↓", "mixed": "~"}
LEGEND = (
    "Cells: HOTA, gain ± noise. ↑ helps and ↓ hurts on that dataset, ~ depends on the sequence.\n"
    "Verdicts go by jittered reruns. • incumbent, ► taken, * optimum on the grid's edge."
)


def print_head(record: StudyRecord) -> None:
    settings = record["settings"]
    for name, info in record["data"].items():
        count, frames = len(info["sequences"]), sum(s["frames"] for s in info["sequences"].values())
        say(
            f"{name}: {count} sequence{'s' * (count != 1)}, {frames:,} frames, split "
            f"{info['split']}, detections {info['det']}, {info['rules']} rules"
        )
    shown = ("path", "rule", "tuning", "tune_on", "view", "scorer")
    say(f"start={settings['start'] or 'null'} " + " ".join(f"{k}={settings[k]}" for k in shown))
    for note in (*record["notes"], *(n for info in record["data"].values() for n in info["notes"])):
        say(note, "yellow")
    say(LEGEND, "dim")


def print_step(step: StepRecord, record: StudyRecord) -> None:
    title = f"Table {step['table']}: {step['title']}" if step["table"] else step["title"]
    if record["settings"]["path"] == "paper" and not step["on_paper_path"]:
        title += ", off the paper's path"
    rows = step["variants"]
    if any(row["results"] for row in rows):
        taken = {step["promoted"], *step.get("promoted_by_dataset", {}).values()}
        marks = {step["incumbent"]: "•"} | dict.fromkeys(taken, "►")
        lines = [
            (f"{marks.get(row['name'], ' ')} {row['name']}", row["results"], _outcome(row))
            for row in rows
        ]
        _print_results(_titled(title, record), record["datasets"], lines)
    else:
        say(f"\n{_titled(title, record)}", "bold")
    say(step["decision"])
    print_obstacles([(row["name"], row["reason"], row["commands"]) for row in rows])
    left_out = {name: why for row in rows for name, why in row["not_applicable"].items()}
    notes = [*step["notes"], *(note for row in rows if row["results"] for note in row["notes"])]
    for note in (*notes, *(f"{name}: {why}." for name, why in left_out.items())):
        say(note, "dim")


def print_obstacles(rows: Iterable[tuple[str, str | None, list[str]]]) -> None:
    """Each (name, reason, commands); rows with the same reason are told together."""
    names: dict[str, list[str]] = {}
    commands: dict[str, None] = {}
    for name, reason, needed in rows:
        if reason:
            names.setdefault(reason, []).append(name)
            commands |= dict.fromkeys(needed)
    for reason, group in names.items():
        say(f"No score for {', '.join(group)}: {reason}.", "yellow")
    for command in commands:
        say_command(command)


def print_ending(record: StudyRecord) -> None:
    if not record["final"]:
        return
    lines = [("first baseline", record["baseline"], ""), ("final", record["final_online"], "")]
    if record["final"] != record["final_online"]:
        lines.append(("final, post-processed", record["final"], ""))
    lines[-1] = (*lines[-1][:2], record["final_verdict"] or "")
    _print_results(_titled("Table 16: The final tracker", record), record["datasets"], lines)
    gains = [(name, record["final"][name]) for name in record["datasets"]]
    headers = ["gain over the baseline", "gain", "on reruns", "noise", "95% interval", "held out"]
    print_table(_titled("Evidence", record), headers, [[n, *_evidence(e)] for n, e in gains])
    if record["removals"]:
        lines_ = [
            (
                f"{each['step']}: {each['variant']}",
                each["results"],
                each["verdict"] or each["status"],
            )
            for each in record["removals"]
        ]
        title = "What each promotion is worth in the final tracker"
        _print_results(_titled(title, record), record["datasets"], lines_)
    if orders := record["orders"]:
        rows = [
            [
                step["name"],
                step["promoted"] or step["incumbent"] or "-",
                f"{sum(each['holds'][step['name']] for each in orders)} of {len(orders)}",
            ]
            for step in record["steps"]
        ]
        print_table(_titled("In other orders", record), ["step", "kept", "holds in"], rows, (0, 1))


def _print_results(
    title: str, datasets: list[str], lines: Sequence[tuple[str, Mapping[str, Any], str]]
) -> None:
    """Each line is a name, its results or only their evidence by dataset, and a verdict."""
    full = len(datasets) == 1 and any("MOTA" in r for _, each, _ in lines for r in each.values())
    for first in range(0, len(datasets), DATASETS_ACROSS):
        shown, rows = datasets[first : first + DATASETS_ACROSS], []
        for name, results, verdict in lines:
            cells: list[Text | str] = [_cell(results.get(dataset)) for dataset in shown]
            if full:
                metrics = results.get(shown[0], {})
                cells += [f"{metrics[m]:.2f}" if metrics else "" for m in METRICS]
            rows.append([name, *cells, Text(verdict, STYLES.get(verdict, "dim"))])
        headers = ["", *shown, *(METRICS if full else ()), "verdict"]
        print_table(title, headers, rows, left=range(len(headers)))


def _cell(result: Result | None) -> Text:
    if result is None:
        return Text("  -", "dim")
    cell = Text(
        f"{result['HOTA']:5.2f}{'*' if result['edge'] else ' '}" if "HOTA" in result else ""
    )
    gain, noise, verdict = result["gain"], result["noise"], result["verdict"] or ""
    if gain is not None and verdict != "inert" and (gain or noise is not None):
        cell.append(f"{gain:+6.2f}", STYLES.get(verdict, ""))
        cell.append("" if noise is None else f"±{noise:.2f}", "dim")
        cell.append(MARKS.get(verdict, ""), STYLES.get(verdict, ""))
    elif verdict == "inert":
        cell.append(" inert", "dim")
    return cell


def _evidence(found: Evidence) -> list[str]:
    def signed(value: float | None) -> str:
        return "-" if value is None else f"{value:+.2f}"

    return [
        signed(found["gain"]),
        signed(found["rerun_gain"]),
        signed(found["noise"]).lstrip("+"),
        " to ".join(map(signed, found["interval"] or ())) or "-",
        signed(found["held_out_gain"]),
    ]


def _outcome(row: VariantRecord) -> str:
    words = {"ok": row["verdict"] or "", "not_run": "not run", "not_applicable": "n/a"}
    return words.get(row["status"], row["status"])


def _titled(title: str, record: StudyRecord) -> str:
    return f"{title} (simulated data)" if record["simulated"] else title
