"""`data fetch` against a server on the loopback interface that cuts, stalls and corrupts."""

import hashlib
import io
import threading
import zipfile
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

from ablation.data import download, fetch
from ablation.data.load import load_dataset
from ablation.data.manifest import Download, manifest
from tests.data.folders import TRUTH, seqinfo, write

GT = "MOT20/s/gt/gt.txt"
FILES = {GT: TRUTH.encode(), "MOT20/s/seqinfo.ini": seqinfo(4).encode()}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        faults = self.server.faults[self.path]
        fault = faults.pop(0) if faults else None
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.server.asked.append((self.path, start))
        if self.path not in self.server.files or fault == "busy":
            return self.send_error(503 if fault else 404)
        start *= fault != "no range"
        if not (body := self.server.files[self.path][start:]):
            return self.send_error(416)
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(10**12 if fault == "huge" else len(body)))
        self.end_headers()
        self.wfile.write(
            {"cut": body[:20], "stall": body[:20], "corrupt": body[::-1]}.get(fault, body)
        )
        if fault == "stall":
            self.server.done.wait(10)
        return None

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path, motablate):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(download, "FIRST_PAUSE_SECONDS", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as made:
        made.files, made.faults, made.asked = {}, defaultdict(list), []
        made.done = threading.Event()
        mirror = f"http://127.0.0.1:{made.server_port}"
        made.fetch = lambda *more: motablate(
            "data", "fetch", "--out", tmp_path, "--mirror", mirror, *more
        )
        threading.Thread(target=made.serve_forever, args=(0.01,), daemon=True).start()
        yield made
        made.done.set()
        made.shutdown()


@pytest.fixture
def small(server, monkeypatch):
    """The server, with a manifest of two files."""
    items = {
        path: Download(
            path, f"https://host.invalid/{path}", sha256=hashlib.sha256(data).hexdigest()
        )
        for path, data in FILES.items()
    }
    monkeypatch.setattr(fetch, "manifest", lambda: items)
    server.files = {f"/{path}": data for path, data in FILES.items()}
    return server


def starts(server):
    return [start for path, start in server.asked if path == f"/{GT}"]


@pytest.mark.parametrize(
    ("faults", "asked"),
    [
        ([], [0]),
        (["cut"] * 6, [0, 20, 40, 60, 80, 100, 120]),
        (["corrupt", "busy"], [0, 0, 0]),
        (["cut", "no range"], [0, 20]),
        (["cut", "corrupt"], [0, 20, 0]),
    ],
)
def test_a_faulty_server_still_gives_the_right_file(small, tmp_path, faults, asked):
    small.faults[f"/{GT}"] = list(faults)
    assert small.fetch().code == 0
    assert [(path.name, path.read_text()) for path in (tmp_path / GT).parent.iterdir()] == [
        ("gt.txt", TRUTH)
    ]
    assert starts(small) == asked


def test_a_stalled_download_is_resumed(small, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.5)
    small.faults[f"/{GT}"] = ["stall"]
    assert small.fetch().code == 0
    assert ((tmp_path / GT).read_text(), starts(small)[:2]) == (TRUTH, [0, 20])


@pytest.mark.parametrize(
    ("faults", "cause"),
    [(["corrupt"] * 4, "checksum"), (["cut"] + ["busy"] * 4, "HTTP 503"), (["huge"], "limit")],
)
def test_a_failure_leaves_no_file_and_the_next_run_completes(small, tmp_path, faults, cause):
    small.faults[f"/{GT}"] = list(faults)
    done = small.fetch()
    assert (done.code, cause in done.err, (tmp_path / GT).exists()) == (1, True, False)
    assert "1 files downloaded, 1 already there" in small.fetch().out
    assert (tmp_path / GT).read_text() == TRUTH
    assert starts(small)[-1] == 20 * (faults[0] == "cut")


def test_a_whole_partial_file_is_not_downloaded_again(small, tmp_path):
    write(tmp_path, {"MOT20/s/gt/.gt.txt.part": TRUTH})
    assert (small.fetch().code, starts(small)) == (0, [len(TRUTH)])


def test_a_users_own_file_is_never_replaced(small, tmp_path):
    write(tmp_path, {GT: "mine"})
    assert (small.fetch().code, (tmp_path / GT).read_text(), small.asked) == (2, "mine", [])


def test_an_empty_mirror_is_given_up_on(server):
    done = server.fetch()
    assert (done.code, "HTTP 404" in done.err, len(server.asked)) == (1, True, fetch.GIVE_UP_AFTER)


def test_frames_come_from_the_official_archive(small, tmp_path):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in ("train/s/img1/000001.jpg", "train/s/gt/gt.txt", "test/t/img1/000001.jpg"):
            archive.writestr(f"MOT20/{name}", name)
    small.files["/data/MOT20.zip"] = buffer.getvalue()
    for _ in range(2):
        assert small.fetch("--with", "frames", "--dataset", "MOT20").code == 0
    assert sorted(path.name for path in (tmp_path / "MOT20").iterdir()) == ["SOURCES.txt", "s"]
    assert (tmp_path / "MOT20/s/img1/000001.jpg").read_text() == "train/s/img1/000001.jpg"
    assert ((tmp_path / GT).read_text(), len(small.asked)) == (TRUTH, 3)


def test_the_real_manifest_gives_loadable_data_with_credit(server, shared_data, tmp_path):
    here = [item for item in manifest().values() if item.path.startswith("MOT17/")]
    server.files = {urlsplit(i.url).path: (shared_data / i.path).read_bytes() for i in here}
    done = server.fetch("--dataset", "MOT17")
    assert (done.code, "CC BY-NC-SA 3.0" in done.out, "UCMCTrack" in done.out) == (0, True, True)
    assert len(load_dataset(tmp_path, "MOT17", split="survey").sequences) == 3


def test_files_that_the_server_lacks_hold_up_no_other(server, shared_data, tmp_path, motablate):
    here = [item for item in manifest().values() if (shared_data / item.path).exists()]
    server.files = {urlsplit(i.url).path: (shared_data / i.path).read_bytes() for i in here}
    done = server.fetch()
    assert (done.code, done.err.count("HTTP 404"), "and 2 more" in done.err) == (1, 10, True)
    assert [item.path for item in here if not (tmp_path / item.path).exists()] == []
    planned = motablate("run", "--data", tmp_path, "--split", "survey-small", "--dry-run")
    assert (planned.code, "DanceTrack" in planned.out) == (0, True)


def test_a_file_without_sha256_is_checked_by_its_git_id(tmp_path):
    item = Download("", "", git_blob_sha1="ce013625030ba8dba906f756967f9e9ca394464a")  # git's own
    write(tmp_path, {"right": "hello\n", "wrong": "hellO\n"})
    assert (item.matches(tmp_path / "right"), item.matches(tmp_path / "wrong")) == (True, False)
    assert all(each.sha256 or each.git_blob_sha1 for each in manifest().values())
