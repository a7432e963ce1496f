"""Whole studies, with a warm compile cache and no stored trials."""

from collections.abc import Iterator

from benchmarks.measure import MOTABLATE, Bench, Figure, process, slower


def run(bench: Bench) -> Iterator[Figure]:
    study = (MOTABLATE, "run", "--workers", 2)
    process(*study, "steps=[post_processing]", "--out", bench.new_folder())  # Compiles all.
    real = ("--data", bench.data, "--split", "survey-small")
    for name, data, most in (("simulated", (), 120), ("real", real, 300)):
        command = (*study, *data, "--out", out := bench.new_folder())
        first = process(*command, "--fresh")
        yield Figure(f"The {name} study on 2 cores", "", first.wall, at_most=most, unit=" s")
        yield Figure("Its peak memory", "", first.megabytes, at_most=1000, unit=" MB")
        yield slower("The same command again", process(*command).wall, first.wall, 0.05)
        yield Figure(
            "`report` on it", "", process(MOTABLATE, "report", out).wall, at_most=5, unit=" s"
        )
    bare = process(
        *study, *real, "--fresh", "reruns=0", "removals=false", "--out", bench.new_folder()
    )
    yield slower("The real study, against one without evidence", first.wall, bare.wall, 1.25)
