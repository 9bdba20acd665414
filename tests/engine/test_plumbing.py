import stat
import subprocess
import sys

import pytest

from engine.errors import InputError
from engine.files import atomic_path, write_text
from engine.learning.growth.kernels import layout
from engine.parallel import in_turn, parallel_heap, parallel_map, thread_count
from engine.tree.tree import Stop


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "kept.txt"
    path.write_text("old")
    with pytest.raises(InputError, match="No space"), atomic_path(path) as draft:
        draft.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept.txt", "old")]


_HALF_A_WRITE = """
import pathlib, sys
from engine.files import atomic_path
with atomic_path(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("theirs")
    print(draft, flush=True)
    input()
"""


@pytest.mark.parametrize("is_killed", [True, False])
def test_the_next_write_clears_a_killed_writers_draft_and_no_other(tmp_path, request, is_killed):
    path, words = tmp_path / "kept.txt", [sys.executable, "-c", _HALF_A_WRITE, tmp_path / "kept.txt"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(words, cwd=request.config.rootpath, text=True, **pipes) as writer:
        draft = tmp_path / writer.stdout.readline().strip()
        if is_killed:
            writer.kill()
            writer.wait()
        assert draft.exists()
        write_text(path, "ours")
        assert draft.exists() != is_killed
        if not is_killed:
            writer.communicate("\n")
    expected = "ours" if is_killed else "theirs"
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept.txt", expected)]


def test_a_write_leaves_the_draft_of_another_in_this_process(tmp_path):
    with atomic_path(tmp_path / "slow.txt") as draft:
        draft.write_text("slow")
        write_text(tmp_path / "quick.txt", "quick")
    assert {file.read_text() for file in tmp_path.iterdir()} == {"slow", "quick"}


def test_a_write_keeps_links_and_permissions(tmp_path):
    private, link = tmp_path / "private.txt", tmp_path / "link.txt"
    private.touch(0o600)
    link.symlink_to(private)
    write_text(link, "new")
    assert link.is_symlink()
    assert (private.read_text(), stat.S_IMODE(private.stat().st_mode)) == ("new", 0o600)


def test_spread_keeps_order_nests_and_passes_errors_on(monkeypatch):
    monkeypatch.setenv("TREEWRIGHT_THREADS", "4")
    assert parallel_map(lambda item: (item, thread_count()), range(50)) == [(item, 1) for item in range(50)]
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda item: 1 / (item - 7), range(50))
    assert thread_count() == 4


@pytest.mark.parametrize("threads", ["1", "4"])
def test_a_heap_of_tasks_is_done_once_each_and_an_error_stops_it(monkeypatch, threads):
    monkeypatch.setenv("TREEWRIGHT_THREADS", threads)
    done = []

    def work(task, wrong=None):
        done.append(number := task[0])
        if number == wrong:
            raise ZeroDivisionError
        return [(2 * number,), (2 * number + 1,)] if number < 512 else []

    parallel_heap(work, [(1,)])
    assert (done if threads == "1" else sorted(done)) == list(range(1, 1024))
    done.clear()
    with pytest.raises(ZeroDivisionError):
        parallel_heap(lambda task: work(task, wrong=1), [(1,)])
    assert done == [1]


def test_the_kernels_number_reasons_as_trees_do():
    assert layout.SPLIT == Stop.NONE
    for name in ("PURE", "NO_GAIN", "TOO_DEEP", "TOO_FEW_ROWS", "PRUNED"):
        assert getattr(layout, name) == Stop[name]


def test_work_in_turn_keeps_its_order_and_fails_at_the_faulty_item():
    results = in_turn(lambda number: 60 // number, [1, 2, 3, 4, 5, 6, 0, 10])
    assert [next(results) for _ in range(6)] == [60, 30, 20, 15, 12, 10]
    with pytest.raises(ZeroDivisionError):
        next(results)
