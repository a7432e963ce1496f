import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ablation.report.build import build_report
from ablation.report.latex import SYMBOLS
from tests.report.studies import hostile_study, small_study, survey_as_study, write
from tests.report.test_writers import Parsed

NAMES = ["a_b & 50%", "<script>alert(1)</script>", "=1+1", "[bold]x[/] \\input{y} $#~^"]
QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


def outputs(folder):
    paths = [folder / "report.html", *folder.glob("tables/[!.]*"), *folder.glob("figures/[!.]*")]
    return {path.name: path.read_text(encoding="utf-8") for path in paths}


def test_a_real_run_is_rebuilt_from_its_record_alone(motablate, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    settings = ["steps=[kalman_state,oai]", "reruns=2", "orders=1", "rule=survey"]
    ran = motablate("run", "--dataset", "sim-dance", "--workers", 1, "--out", first, *settings)
    assert ran.code == 0
    record = json.loads((first / "study.json").read_text())
    assert motablate("report", write(second, record)).code == 0
    files = outputs(second)
    assert files == outputs(first)
    assert {"04_oai.tex", "16_final.md", "orders.csv", "steps.svg", "gains.svg"} <= files.keys()
    assert [name for name, text in files.items() if "Simulated" not in text] == []
    *_, final = csv.DictReader(files["16_final.csv"].splitlines())
    assert float(final["sim-dance HOTA"]) == record["final"]["sim-dance"]["HOTA"]


def test_every_caption_tells_of_training_overlap(tmp_path):
    record = survey_as_study()
    record["data"]["MOT17"]["seen_in_training"] = {"detector": True}
    build_report(write(tmp_path, record))
    tables = {name: text for name, text in outputs(tmp_path).items() if ".svg" not in name}
    assert {f"{number:02}" for number in range(2, 16)} <= {name[:2] for name in tables}
    assert all("was trained on scored frames of MOT17" in text for text in tables.values())


@pytest.mark.parametrize("done", [None, 0, 1, 9, 13])
def test_a_running_study_is_reported_as_far_as_it_got(motablate, tmp_path, done):
    record = survey_as_study()
    record["steps"] = record["steps"][: done or 0]
    if done is None:
        record |= {"baseline": {}, "data": {}}
    shown = motablate("report", write(tmp_path, record))
    assert shown.code == 0
    page = outputs(tmp_path)["report.html"]
    assert f"{done or 0} of 13 steps done" in page
    assert "final tracker" not in page.lower()
    assert ("+4.71 on MOT17, +1.86 on MOT20 and +6.91" in shown.out) == (done == 9)


@pytest.mark.parametrize("name", NAMES)
def test_names_stay_text_in_the_page_the_csv_and_the_terminal(motablate, tmp_path, name):
    shown = motablate("report", write(tmp_path, hostile_study(name)))
    assert f"Doubtful: {name} ({name})" in " ".join(shown.out.split())
    files = outputs(tmp_path)
    page = Parsed(files["report.html"])
    assert "script" not in page.tags
    assert name in page.cells
    tables = [text for file, text in files.items() if file.endswith(".csv")]
    cells = [cell for text in tables for line in csv.reader(text.splitlines()) for cell in line]
    assert not any(cell.startswith("=") for cell in cells)


def test_a_folder_without_a_study_is_refused_and_left_alone(motablate, tmp_path):
    shown = motablate("report", tmp_path)
    assert (shown.code, list(tmp_path.iterdir())) == (2, [])
    assert "no study.json" in shown.err


def test_the_report_needs_no_compiler(tmp_path):
    script = (
        "import sys, pathlib; from ablation.report.build import build_report; "
        "build_report(pathlib.Path(sys.argv[1])); "
        "print(sorted({'numba', 'scipy', 'pandas'} & sys.modules.keys()))"
    )
    command = [sys.executable, "-c", script, write(tmp_path, survey_as_study())]
    assert subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True) == "[]\n"


def compiled(folder, file):
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", file]
    log = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert log.returncode == 0, log.stdout[-2000:]
    assert "Overfull" not in log.stdout
    pdf = Path(file).with_suffix(".pdf")
    return subprocess.check_output(["pdftotext", "-layout", pdf, "-"], cwd=folder, text=True)


@pytest.mark.slow
@pytest.mark.parametrize("name", [*NAMES, "* Zürich --det"])
def test_names_come_out_of_pdflatex_as_they_went_in(tmp_path, name):
    build_report(write(tmp_path, hostile_study(name)))
    assert name.replace(" ", "") in compiled(tmp_path / "tables", "all.tex").replace(" ", "")


@pytest.mark.slow
def test_any_character_and_any_number_of_datasets_compile(tmp_path):
    record = small_study(datasets=[f"set{index}" for index in range(8)])
    record["steps"][0]["notes"] = [
        " ".join(map(chr, [*range(0x190), *range(0x2000, 0x2030), *map(ord, SYMBOLS)]))
    ]
    build_report(write(tmp_path, record))
    assert "set7" in compiled(tmp_path / "tables", "all.tex")


@pytest.mark.slow
def test_the_surveys_tables_compile_together_and_in_a_paper(tmp_path):
    build_report(write(tmp_path, survey_as_study()))
    folder = tmp_path / "tables"
    assert "Table 15: post_processing" in compiled(folder, "all.tex")
    packages = (folder / "05_kalman_update.tex").read_text().splitlines()[0].removeprefix("% Needs")
    (folder / "paper.tex").write_text(
        rf"\documentclass[twocolumn]{{article}}{packages}\usepackage{{lmodern}}"
        r"\begin{document}x\input{05_kalman_update}\end{document}"
    )
    assert "Table 1: kalman_update" in compiled(folder, "paper.tex")


@pytest.mark.slow
def test_the_page_loads_offline_and_fits_a_phone(tmp_path):
    from playwright.sync_api import sync_playwright

    records = [survey_as_study(), hostile_study("<img src=x><script>alert(1)</script>" + "w" * 80)]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for index, record in enumerate(records):
            address = build_report(write(tmp_path / str(index), record)).as_uri()
            for width in (1280, 390):
                page, events = browser.new_page(viewport={"width": width, "height": 800}), []
                page.on("request", lambda request, events=events: events.append(request.url))
                for kind in ("console", "pageerror", "dialog"):
                    page.on(kind, lambda event, events=events: events.append(str(event)))
                page.goto(address)
                page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
                assert events == [address]
                assert page.evaluate("document.documentElement.scrollWidth") == width
                assert page.locator(".headline").bounding_box()["y"] < 800
                assert page.locator("svg[aria-label^='HOTA after']:visible").count() == 1
        browser.close()
