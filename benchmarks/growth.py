"""How time and memory grow with the input, on simulated crowds; and with a second worker."""

from collections.abc import Iterator

from ablation.data.load import load_dataset
from ablation.settings import load_preset
from benchmarks.measure import MOTABLATE, Bench, Figure, faster, process, slower
from benchmarks.variants import trial_timer


def run(bench: Bench) -> Iterator[Figure]:
    roots = bench.crowd(), bench.crowd(frames=33150), bench.crowd(people=2000, area=10)
    names, most = ("Ten times the frames", "Ten times the crowd and area"), (11, 35)

    config = load_preset("bytetrack")
    base, *larger = (trial_timer(load_dataset(root), 3)(config) for root in roots)
    for name, seconds, bound in zip(names, larger, most, strict=True):
        yield slower(f"{name}: a trial", seconds, base, bound)

    outs = {root: bench.new_folder() for root in roots}
    for command, last in (("track", ["--out"]), ("eval", [])):
        first, *others = (
            process(MOTABLATE, command, "--data", root, *last, outs[root]) for root in roots
        )
        for name, used, bound in zip(names, others, most, strict=True):
            yield slower(f"{name}: `{command}`", used.wall, first.wall, bound)
            memory = f"{used.megabytes:.0f} MB against {first.megabytes:.0f} MB"
            yield Figure(
                f"{name}: its memory", memory, used.megabytes / first.megabytes, at_most=11
            )

    tune = (
        MOTABLATE,
        "tune",
        *bench.options("DanceTrack val"),
        "--preset",
        "bytetrack",
        "--sampler",
        "random",
        "--fresh",
    )
    one, two = (
        process(
            *tune, "--trials", 1000, "--workers", n, "--out", bench.new_folder(), repeats=2
        ).wall
        for n in (1, 2)
    )
    yield faster("`tune`, 1,000 trials on DanceTrack val: 2 workers against 1", two, one, 1.8)
