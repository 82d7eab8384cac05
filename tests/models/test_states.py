import os
import random
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tabwright.models.local.states import States, shared_start
from tabwright_common.files import draft_name


def keep(states, tokens, size=100):
    states.keep(tokens, lambda file: bool(file.write_bytes(bytes(tokens).ljust(size, b"."))))


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "状态"


def test_gives_the_state_that_shares_the_longest_start(folder):
    chance = random.Random(0)
    lists = [[chance.randrange(3) for _ in range(chance.randint(1, 8))] for _ in range(60)]
    for tokens in lists[:20]:
        keep(States(folder, "a"), tokens)
    for tokens in lists:
        best = max(n for kept in lists[:20] for n in range(len(kept) + 1) if kept[:n] == tokens[:n])
        state = States(folder, "a").nearest(tokens)
        assert state.shared == best == shared_start(state.path.read_bytes(), tokens)
        assert States(folder, "a").nearest(tokens, better_than=best) is None


def test_another_model_or_engine_gets_none(folder):
    keep(States(folder, "a"), [1, 2])
    assert States(folder, "b").nearest([1, 2]) is None


@pytest.mark.parametrize("suffix", [".state", ".tokens"])
@pytest.mark.parametrize("content", [None, b"", b"7", b"\xff" * 100])
def test_damage_gives_the_next_best(folder, suffix, content):
    states = States(folder, "a")
    keep(states, [1])
    keep(states, [1, 2])
    file = states.nearest([1, 2]).path.with_suffix(suffix)
    file.unlink() if content is None else file.write_bytes(content)
    assert states.nearest([1, 2]).shared == 1
    keep(states, [1, 2])
    assert states.nearest([1, 2]).shared == 2


def test_those_used_longest_ago_make_room(folder):
    states = States(folder, "a", most_bytes=250)
    for age, token in enumerate([1, 2]):
        keep(states, [token])
        os.utime(states.nearest([token]).path, (age, age))
    states.nearest([1])
    keep(states, [3])
    assert [token for token in (1, 2, 3) if states.nearest([token])] == [1, 3]
    assert len(list(folder.iterdir())) == 4


def test_a_draft_goes_once_nobody_can_be_writing_it(folder):
    folder.mkdir()
    old, new = folder / draft_name(".state"), folder / draft_name(".state")
    old.touch(), new.touch(), os.utime(old, (0, 0))
    keep(States(folder, "a"), [1])
    assert (old.exists(), new.exists()) == (False, True)


def test_half_a_state_is_not_kept(folder):
    States(folder, "a").keep([1], lambda file: not file.write_bytes(b"half"))
    assert not list(folder.iterdir())


def test_a_folder_that_cannot_be_made_only_costs_time(folder):
    folder.write_text("a file")
    keep(States(folder, "a"), [1])
    assert States(folder, "a").nearest([1]) is None


def test_writers_at_once_leave_only_whole_states(folder):
    def work(token):
        states = States(folder, "a", most_bytes=30_000)
        for length in range(1, 20):
            keep(states, [token] * length, 10_000)
            states.nearest([token] * length)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [1, 1, 2, 3]))
    assert [path.stat().st_size for path in folder.glob("*.state")] in (
        [10_000] * count for count in (1, 2, 3)
    )


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has access lists")
def test_only_the_user_can_read_them(folder):
    keep(States(folder, "a"), [1])
    assert folder.stat().st_mode & 0o777 == 0o700
