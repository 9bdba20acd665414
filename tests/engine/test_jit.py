import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CALLED = """
from engine.jit import inner

@inner
def added():
    return {}
"""
CALLER = """
from engine.jit import kernel
from kernels.called import added

@kernel
def total(value):
    return value + added()
"""
ROOT = Path(__file__).parents[2]
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"


@pytest.fixture
def run(tmp_path):
    """Runs a kernel in a new process. Gives its result, and whether it came from the cache."""
    (tmp_path / "kernels").mkdir()
    (tmp_path / "kernels" / "called.py").write_text(CALLED.format(1))
    (tmp_path / "kernels" / "caller.py").write_text(CALLER)

    def run(before_the_call="", **variables):
        shipped = "from engine import jit; jit._SHIPPED = jit.Path('shipped').resolve()"
        script = f"{shipped}\nfrom kernels.caller import total\n{before_the_call}\nprint(total(10))"
        environment = os.environ | {
            "NUMBA_CACHE_DIR": str(tmp_path / "cache"),
            "NUMBA_DEBUG_CACHE": "1",
            "PYTHONPATH": str(ROOT),
            **variables,
        }
        command = [sys.executable, "-B", "-c", script]
        output = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
        return int(output.splitlines()[-1]), "loaded" if "data loaded" in output else "compiled"

    return run


def test_a_kernel_is_cached_and_a_damaged_cache_mends_itself(run, tmp_path):
    assert [run(), run()] == [(11, "compiled"), (11, "loaded")]
    for file in tmp_path.rglob("*.nb?"):
        file.write_bytes(file.read_bytes()[:20])
    assert [run(), run(), run()][::2] == [(11, "compiled"), (11, "loaded")]


def test_the_cache_notices_a_change_in_a_kernel_that_another_file_calls(run, tmp_path):
    assert run() == (11, "compiled")
    (tmp_path / "kernels" / "called.py").write_text(CALLED.format(2))
    assert run() == (12, "compiled")


def test_a_cache_folder_that_cannot_be_made_costs_only_time(run, tmp_path):
    (tmp_path / "cache").write_text("A file is in the way.")
    assert run() == (11, "compiled")
    assert not list(tmp_path.rglob("*.nb?"))


@pytest.mark.skipif(sys.platform == "win32", reason="It needs a limit on the size of files.")
def test_a_full_disk_costs_only_time(run, tmp_path):
    assert run(FULL_DISK) == (11, "compiled")
    assert not list(tmp_path.rglob("*.nbc"))


@pytest.fixture
def shipped(run, tmp_path):
    """What a build leaves: the kernel is compiled, its source has moved, and the user has no cache."""
    assert run() == (11, "compiled")
    (tmp_path / "cache" / "kernels").rename(tmp_path / "shipped")
    (tmp_path / "cache").rmdir()
    (tmp_path / "installed").mkdir()
    shutil.move(tmp_path / "kernels", tmp_path / "installed")
    path = os.pathsep.join(map(str, (ROOT, tmp_path / "installed")))
    files = {file: file.read_bytes() for file in (tmp_path / "shipped").rglob("*.nb?")}
    yield lambda *lines, **variables: run(*lines, PYTHONPATH=path, **variables)
    assert files == {file: file.read_bytes() for file in (tmp_path / "shipped").rglob("*.nb?")}


def test_a_shipped_kernel_is_used_until_it_is_edited(shipped, tmp_path):
    assert shipped() == (11, "loaded")
    (tmp_path / "installed" / "kernels" / "called.py").write_text(CALLED.format(2))
    assert shipped() == (12, "compiled")


def test_another_processor_compiles_once(shipped):
    assert [shipped(NUMBA_CPU_NAME="generic") for _ in range(2)] == [(11, "compiled"), (11, "loaded")]


def test_shipped_kernels_need_no_cache_folder(shipped, tmp_path):
    (tmp_path / "cache").write_text("A file is in the way.")
    assert shipped() == (11, "loaded")
    assert shipped(NUMBA_CPU_NAME="generic") == (11, "compiled")
