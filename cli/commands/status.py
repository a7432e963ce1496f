"""`motablate status`: how far a study has come."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from ablation.study.records import StudyRecord

app = typer.Typer()


@app.command()
def status(
    study_dir: Annotated[Path, typer.Argument(help="The study folder.", metavar="STUDY_DIR")],
) -> None:
    """Show how far a study has come, also while it runs."""
    from ablation.study.records import opened_study

    with opened_study(study_dir) as record:
        _show(record, study_dir)


def _show(record: "StudyRecord", study_dir: Path) -> None:
    from ablation.study.records import failures
    from ablation.trials.folder import LOG, is_running, stored_trials
    from cli import terminal

    state: str = record["state"]
    if is_running(study_dir):
        state = "running"
    elif state == "running":
        state = "interrupted"
    done = {step["name"]: step["decision"] for step in record["steps"]}
    title = (
        f"{state.capitalize()}: {len(done)} of {len(record['planned'])} steps on "
        f"{', '.join(record['datasets'])}{' (simulated data)' * record['simulated']}, "
        f"{stored_trials(study_dir):,} trials stored"
    )
    rows = [[name, done.get(name, "to do")] for name in record["planned"]]
    terminal.print_table(title, ["step", "decision"], rows, left=(0, 1))
    for failure in failures(record):
        terminal.say(f"Failed: {failure}", "red")
    if (study_dir / LOG).is_file():
        for line in (study_dir / LOG).read_text("utf-8", errors="replace").splitlines()[-1:]:
            terminal.say(line)
    if state not in ("running", "finished"):
        terminal.say("To go on:")
        command = record["provenance"]["command"]
        terminal.say_command(f"{command} --out {shlex.quote(str(study_dir))}")
