"""Damaged and oversized input gets a clear error, and what we write reads back."""

import contextlib
import io
import json
import pickle
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ablation import files
from ablation.data import archive, limits
from ablation.data.importers.clip import Request
from ablation.data.importers.store import import_data
from ablation.data.load import load_dataset
from ablation.data.table_writer import write_table
from tests.data.folders import TRUTH, seqinfo, sequence, write
from tests.data.test_import import STEPPED, box, coco, cvat, track
from tracker.errors import InputError

pytestmark = [
    pytest.mark.filterwarnings("error"),
    pytest.mark.filterwarnings("ignore::tracker.errors.InputWarning"),
]
ROUNDS = [40, pytest.param(1000, marks=pytest.mark.slow)]
PIECES = [
    *(bytes([byte]) for byte in b'\0\xff\n\r ,;:"[]{}<>&*#-.'),
    *b"nan inf 1e999 -1e308 -1 0 0.5 99999999999999999999 null [] {} true".split(),
]


def mutants(data, rounds):
    chance = random.Random(0)
    for _ in range(rounds):
        changed = bytearray(data)
        for _ in range(chance.randint(1, 2)):
            digits = [i for i, byte in enumerate(changed) if chr(byte).isdigit()]
            at = chance.choice(digits if digits and chance.random() < 0.5 else range(len(data)))
            changed[at : at + chance.choice([0, 1, 1, 1, 4, 999])] = chance.choice(PIECES)
        yield bytes(changed)


def saved(save, array):
    save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


LOADED = {
    "a/gt/gt.txt": TRUTH,
    "a/det/d.txt": "frame,id,x,y,w,h,score,class\n" + "1,-1,10,20,40,80,0.9,2\n" * 2,
    "a/seqinfo.ini": seqinfo(4),
    "a/gt/occlusion.txt": "1,1,2\n2,1,0\n",
    "a/cmc/gmc.txt": "".join(f"{i}\t1\t0\t2\t0\t1\t3\t\n" for i in range(4)),
    "a/emb/d.npy": saved(np.save, np.ones((2, 3))),
    "a/det/d.json": '{"trained_on": {"own": {"a": [1, 2]}}}',
    "aflink.npz": saved(np.savez, np.ones(3)),
    "dataset.yaml": "frame_rate: 5\nclasses: [a, b, c]\nmerge: {d: [a, b]}\ndrop: [c]\n"
    "rescale: {d: [0, 2]}\nsame_identity: {a: [[1, 5]]}\ntrained_on: {d: {own: all}}",
    "split.yaml": "extends: half\ndatasets: {own: {val: {a: [1, 3]}, train: [b]}}",
}


@pytest.mark.parametrize("rounds", ROUNDS)
@pytest.mark.parametrize("name", LOADED)
def test_no_damage_crashes_the_loader(tmp_path, name, rounds):
    folder = write(tmp_path / "own", LOADED)
    assert len(load_dataset(tmp_path, split=str(folder / "split.yaml")).sequences[0].truth) == 6
    for data in mutants((folder / name).read_bytes(), rounds):
        (folder / name).write_bytes(data)
        with contextlib.suppress(InputError):
            loaded = load_dataset(tmp_path, split=str(folder / "split.yaml")).sequences[0]
            assert np.isfinite(loaded.truth.xywh).all()
            assert all(0 <= score <= 1 for score in loaded.video.detections.scores)


IMPORTED = {
    "cvat": ("a.xml", cvat(track(0, "crab", [4, 6]), STEPPED)),
    "coco": (
        "a.json",
        coco([1, 2], [box(1, 1, track_id=0), box(2, 2, attributes={"track_id": 1})]),
    ),
    "kitti": (
        "a.txt",
        "0 1 Car 0 1 -1 10 20 30 40 1 1 1 1 1 1 1\n1 1 Car 0 1 -1 10 20 30 40 1 1 1 1 1 1 1",
    ),
    "mot": ("a.txt", TRUTH),
    "ultralytics": ("a_1.txt", "0 0.5 0.5 0.2 0.2 0.9\n1 0.4 0.5 0.2 0.2 0.9\n"),
    "strongsort": ("a.npy", saved(np.save, np.full((2, 12), 3.0))),
    "tracktrack": ("a.pickle", pickle.dumps({"a": {1: np.arange(16.0).reshape(2, 8), 2: None}})),
}


@pytest.mark.parametrize("rounds", ROUNDS)
@pytest.mark.parametrize("kind", IMPORTED)
def test_no_damage_crashes_an_importer(tmp_path, kind, rounds):
    name, content = IMPORTED[kind]
    source = write(tmp_path, {name: content}) / name
    request = Request(source, frame_rate=30, image_size=(64, 48))
    assert len(import_data(kind, tmp_path / "clean", "own", request)[0][0].rows) >= 2
    for number, data in enumerate(mutants(source.read_bytes(), rounds)):
        source.write_bytes(data)
        try:
            import_data(kind, tmp_path / str(number), "own", request)
        except InputError:
            assert not list(tmp_path.glob(f"{number}/*"))


CAPPED = """
import resource, sys
from pathlib import Path
from ablation.data.load import load_dataset
from tracker.errors import InputError
load_dataset(Path(sys.argv[1]))  # Loads the compiled parser.
used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 100_000_000,) * 2)
for folder in sys.argv[2:]:
    try:
        print(len(load_dataset(Path(folder)).sequences[0].truth))
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_input_past_a_limit_is_refused_in_little_memory(tmp_path):
    crowd = "1,-1,0,0,9,9,1\n" * (limits.MAX_BOXES_IN_FRAME + 1)
    aliases = ", ".join(f"&{n + 1} [*{n}, *{n}]" for n in range(40))
    folders = [
        sequence(tmp_path / "long", length=10**12),
        sequence(tmp_path / "late", f"{10**12},1,0,0,9,9", None, None),
        sequence(tmp_path / "crowded", detections=crowd),
        sequence(tmp_path / "one line"),
        sequence(tmp_path / "huge"),
        write(sequence(tmp_path / "aliases"), {"dataset.yaml": f"rules: [&0 x, {aliases}]"}),
        write(sequence(tmp_path / "cycle"), {"dataset.yaml": "rules: &a [*a]"}),
        sequence(tmp_path / "big id", TRUTH.replace(",2,", f",{2**40},")),
    ]
    write(folders[1], {"det/d.txt": ""})
    for folder, size in zip(folders[3:5], (10**9, limits.MAX_TEXT_BYTES + 1), strict=True):
        with (folder / "gt/gt.txt").open("wb") as file:
            file.truncate(size)  # Sparse.
    command = [
        sys.executable,
        "-c",
        CAPPED,
        sequence(tmp_path / "sound", TRUTH, crowd[:30_000]),
        *folders,
    ]
    done = subprocess.run(
        command, capture_output=True, text=True, cwd=Path(files.__file__).parents[1]
    )
    causes = [
        "up to 5,000,000",
        "limit of 5,000,000",
        "limit is 20,000",
        "limit for a line",
        "bytes",
        "500,000 values",
        "500,000 values",
        "8",
    ]
    lines = done.stdout.splitlines()
    assert len(lines) == len(causes), done.stderr
    assert [line for line, cause in zip(lines, causes, strict=True) if cause not in line] == []


@pytest.mark.parametrize(
    ("name", "cause"), [("../out", "outside"), ("/out", "outside"), ("a", "limits")]
)
def test_an_unsafe_archive_is_refused_before_anything_is_written(
    tmp_path, monkeypatch, name, cause
):
    monkeypatch.setattr(archive, "MAX_ARCHIVE_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as made:
        made.writestr("first", "")
        made.writestr(
            name.replace("/out", f"{tmp_path}/out", name[0] == "/"),
            "0" * (1001 if name == "a" else 1),
        )
    (tmp_path / "in").mkdir()
    with pytest.raises(InputError, match=cause):
        archive.unpack(tmp_path / "a.zip", tmp_path / "in")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.zip", "in"]


@given(st.lists(st.tuples(st.integers(-(2**53), 2**53), st.floats(-1e9, 1e9)), max_size=9))
def test_written_numbers_equal_pythons_formatting(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "table.txt"
    write_table(path, list(np.array(rows, float).reshape(-1, 2).T), [0, 2])
    assert path.read_text() == "".join(f"{a},{np.round(b, 2) + 0.0:.2f}\n" for a, b in rows)


def test_a_failed_write_keeps_the_old_file(tmp_path):
    files.write_json(path := tmp_path / "a.json", [1])
    with pytest.raises(ValueError, match="not finite"):
        write_table(path, [np.array([1, np.nan])], [2])
    assert (json.loads(path.read_text()), list(tmp_path.iterdir())) == ([1], [path])


def test_only_a_new_folder_or_our_own_is_written_in(tmp_path):
    files.claim_folder(write(tmp_path / "out", {".partial-killed": ""}), "tracks")
    files.claim_folder(write(tmp_path / "out", {"a.txt": ""}), "tracks")
    for folder, purpose in [("out", "study"), (".", "tracks"), ("out/a.txt", "tracks")]:
        with pytest.raises(InputError):
            files.claim_folder(tmp_path / folder, purpose)


def test_a_cell_cannot_become_a_formula():
    assert [files.text_cell(each) for each in ("=1+1", "@a", "a=b", -1.5)] == [
        "'=1+1",
        "'@a",
        "a=b",
        -1.5,
    ]
