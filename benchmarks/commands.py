"""Whole processes, as users start them, with a warm compile cache; and the first, with none."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ablation.data.mot_text import read_truth
from benchmarks.measure import MOTABLATE, Bench, Figure, cpu_seconds, faster, process, slower

PEER = (sys.executable, Path(__file__).with_name("peer_commands.py"))


def run(bench: Bench) -> Iterator[Figure]:
    seconds = partial(Figure, measured="", unit=" s")
    yield seconds("`--help`", value=process(MOTABLATE, "--help", repeats=5).wall, at_most=0.3)
    mistyped = process(MOTABLATE, "run", "--dta", repeats=5, code=2)
    yield seconds("The message for a mistyped option", value=mistyped.wall, at_most=0.3)
    cold = process(
        MOTABLATE,
        "tune",
        *bench.options("MOT20-01"),
        "--trials",
        1,
        "--out",
        bench.new_folder(),
        cache=bench.new_folder(),
    )
    yield seconds("The first run, which compiles tracker and scorer", value=cold.wall, at_most=60)

    dance, folder = bench.options("DanceTrack val"), bench.data / "DanceTrack"
    results = bench.data / "results" / "DanceTrack" / "ocsort"
    ours = process(MOTABLATE, "eval", *dance, results, repeats=4).wall
    yield faster(
        "`eval` on DanceTrack val, against TrackEval",
        ours,
        process(*PEER, "eval", folder, results, repeats=2).wall,
        10,
    )
    theirs = process(*PEER, "track", folder, bench.new_folder(), repeats=2).wall
    for preset in ("bytetrack", "best"):
        track = (MOTABLATE, "track", *dance, "--preset", preset, "--out")
        ours = min(process(*track, bench.new_folder()).wall for _ in range(4))
        what = f"`track` with {preset} on DanceTrack val, against ByteTrack of trackers"
        yield faster(what, ours, theirs, 8)
    yield seconds(
        "`complexity` on DanceTrack val",
        value=process(MOTABLATE, "complexity", *dance, repeats=2).wall,
    )
    yield seconds(
        "`data check` on DanceTrack val",
        value=process(MOTABLATE, "data", "check", *dance, repeats=2).wall,
    )
    yield from _reading(bench)


def _reading(bench: Bench) -> Iterator[Figure]:
    import pandas

    path = next(bench.crowd().rglob("gt.txt"))
    ours = cpu_seconds(lambda: read_truth(path))
    theirs = cpu_seconds(lambda: pandas.read_csv(path, header=None))
    yield slower("Reading and checking the crowd's truth, against pandas.read_csv", ours, theirs, 2)
