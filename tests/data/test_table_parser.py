"""The compiled parser gives Python's own numbers, bit for bit, or gives up."""

import numpy as np
import pytest

from ablation.data.table import read_table
from ablation.data.table_parser import parse_plain
from tests.data.test_robustness import mutants
from tracker.errors import InputError


@pytest.mark.parametrize("form", ["{!r}", "{:.2f}", "{:.0f}", "{:.15f}", "{:.18e}"])
@pytest.mark.parametrize(("between", "end"), [(",", "\n"), (", ", ",\r\n"), ("\t", "\t\n \n")])
def test_numbers_are_rounded_as_python_rounds_them(tmp_path, form, between, end):
    random = np.random.default_rng(0)
    numbers = random.choice([-1, 1], 9000) * 10 ** random.uniform(-1, 3.9, 9000)
    words = np.reshape([form.format(each) for each in numbers.tolist()], (-1, 3)).tolist()
    text = "\ufeffé,b,c\n" + end.join(between.join(row) for row in words)
    (tmp_path / "a").write_bytes(text.encode())
    values = parse_plain(tmp_path / "a", 1, 3, "," in between)
    assert values.tolist() == [[float(word) for word in row] for row in words]


def test_a_tie_between_two_floats_goes_to_the_even_one(tmp_path):
    words = [f"{2**52 + n}.5" for n in range(8)] + [str(2**53 + n) for n in range(8)] + ["9" * 19]
    (tmp_path / "a").write_text("\n".join(words))
    assert parse_plain(tmp_path / "a", 0, 1, True).ravel().tolist() == list(map(float, words))


@pytest.mark.parametrize("between", [",", " "])
def test_whatever_it_accepts_the_general_reader_reads_alike(tmp_path, between):
    path, accepted = tmp_path / "a", 0
    for data in mutants(b"1,-2.5,3e-2\n40,.5,6.\n7,8,9\n".replace(b",", between.encode()), 600):
        path.write_bytes(b"0,0,0\n".replace(b",", between.encode()) + data)
        try:
            expected = read_table(path).values.tolist()
        except InputError:
            expected = None
        if (values := parse_plain(path, 0, 3, between == ",")) is not None:
            assert values.tolist() == expected, data
            accepted += 1
    assert accepted > 20


def test_real_files_are_read_as_numpy_reads_them(shared_data):
    for name in (
        "DanceTrack/dancetrack0004/det/yolox_x.txt",
        "results/MOT17/mpntrack/MOT17-02.txt",
    ):
        values = parse_plain(shared_data / name, 0, 10, True)
        np.testing.assert_array_equal(values, np.loadtxt(shared_data / name, delimiter=","))
