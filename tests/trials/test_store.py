import sqlite3
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from ablation.trials.folder import is_running, lock
from ablation.trials.memory import Memory
from ablation.trials.outcome import Outcome
from ablation.trials.store import Store
from tracker.errors import InputError, InputWarning


def outcomes(numbers):
    return {
        f"key{n}": Outcome(f"key{n}", np.random.default_rng(n).random((3, 40)), f"hash{n}", n / 7)
        for n in numbers
    }


def assert_true_copies(found, originals):
    for key, outcome in found.items():
        assert np.array_equal(outcome.vectors, originals[key].vectors)
        assert outcome.hota == originals[key].hota
        assert outcome.tracks_hash == originals[key].tracks_hash


def test_outcomes_come_back_bit_for_bit(tmp_path):
    made = outcomes(range(1200))
    Store(tmp_path).put(made.values())
    found = Store(tmp_path).get([*made, "absent"])
    assert found.keys() == made.keys()
    assert_true_copies(found, made)


def test_a_failure_is_recorded_but_not_reused(tmp_path):
    store = Store(tmp_path)
    store.put([Outcome.failure("key", MemoryError("too big"))])
    assert store.get(["key"]) == {}
    with closing(sqlite3.connect(store.path)) as database:
        assert database.execute("SELECT error FROM trials").fetchall() == [
            ("MemoryError: too big",)
        ]


@pytest.mark.parametrize("seed", range(40))
def test_a_damaged_file_never_gives_a_wrong_score_and_takes_new_ones(tmp_path, seed):
    random, made, store = np.random.default_rng(seed), outcomes(range(100)), Store(tmp_path)
    store.put(made.values())
    content = bytearray(store.path.read_bytes())
    if seed % 2:
        del content[random.integers(len(content)) :]
    else:
        for at in random.integers(len(content) // (1 + seed), size=40):
            content[at] = random.integers(256)
    store.path.write_bytes(content)
    with warnings.catch_warnings(action="ignore", category=InputWarning):
        assert_true_copies(store.get(made), made)
        store.put(made.values())
        found = store.get(made)
    assert found.keys() == made.keys()
    assert_true_copies(found, made)


def test_a_file_cut_short_keeps_its_earlier_trials(tmp_path):
    made, store = outcomes(range(300)), Store(tmp_path)
    store.put(made.values())
    store.path.write_bytes(store.path.read_bytes()[:-10_000])
    with pytest.warns(InputWarning, match="was damaged"):
        assert 280 < len(store.get(made)) < 300


def test_a_newer_format_is_refused_and_left_alone(tmp_path):
    store = Store(tmp_path)
    store.put(outcomes([1]).values())
    with closing(sqlite3.connect(store.path)) as database:
        database.execute("PRAGMA user_version = 2")
    before = store.path.read_bytes()
    with pytest.raises(InputError, match=r"format 2.*upgrade"):
        store.get(["key1"])
    assert store.path.read_bytes() == before


def test_writers_can_share_a_store(tmp_path):
    batches = [outcomes(range(start, start + 20)).values() for start in range(0, 200, 10)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda batch: Store(tmp_path).put(batch), batches))
    assert len(Store(tmp_path)) == 210


def test_an_unwritable_cache_costs_only_a_warning(tmp_path, cache):
    (cache / "trials").write_text("in the way")
    memory = Memory(tmp_path, fresh=False)
    memory.add(outcomes([1])["key1"])
    with pytest.warns(InputWarning, match="without the cache"):
        memory.save()
    assert list(memory.recall(["key1"])) == ["key1"]


def test_a_folder_takes_one_process_at_a_time(tmp_path):
    assert not is_running(tmp_path)
    with lock(tmp_path):
        assert is_running(tmp_path)
        with pytest.raises(InputError, match="in use"), lock(tmp_path):
            pass
    assert not is_running(tmp_path)
