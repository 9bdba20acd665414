"""The one way in which Treewright compiles a loop.

kernel   What Python calls. It releases the GIL. Unless it came compiled, it is compiled on first use.
inner    What only other kernels call. It is compiled, and cached, as a part of them.
inlined  An inner kernel for the body of a hot loop, where even a call would cost too much.
"""

import hashlib
import inspect
import os
import platform
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, wraps
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from llvmlite.binding import get_host_cpu_features
from numba.extending import intrinsic, overload, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
Array = TypeVar("Array", bound=np.ndarray[Any, Any])

_OPTIONS = {"nogil": True, "error_model": "numpy"}
_CACHE_ROOT = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("treewright")) / "kernels"
# The cache that was filled when Treewright was built. It is only read.
_SHIPPED = Path(__file__).with_name("compiled") / "kernels"
_choosing_cache = threading.Lock()
# What x86-64-v3 adds to the first 64-bit processors, as LLVM names it. Most made since 2015 have it all.
_X86_64_V3 = "avx avx2 bmi bmi2 crc32 cx16 f16c fma lzcnt movbe popcnt sahf sse3 sse4.1 sse4.2 ssse3 xsave"

# One target lets a wheel's kernels run on other machines. This one is as quick as a processor's own.
# The few of them that cannot prefetch for writing ignore that hint.
if (
    platform.machine() in ("x86_64", "AMD64")
    and numba.config.CPU_NAME is None
    and numba.config.ENABLE_AVX
    and all(map(get_host_cpu_features().get, _X86_64_V3.split()))
):
    numba.config.CPU_NAME, numba.config.CPU_FEATURES = "x86-64-v3", "+prfchw"


def kernel(function: Function) -> Function:
    folder = _cache_folder(Path(inspect.getfile(function)))
    compiled = _cached(function) if folder else numba.njit(**_OPTIONS)(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        try:
            return compiled(*arguments)
        # Only the cache raises these, before the kernel runs. A full disk or a damaged file costs only time.
        except (OSError, EOFError, UnpicklingError) as error:
            if folder and folder.parent == _CACHE_ROOT and not isinstance(error, OSError):
                shutil.rmtree(folder, ignore_errors=True)
            compiled = numba.njit(**_OPTIONS)(function)
            return compiled(*arguments)

    # Other kernels may call it too.
    overload(call, jit_options=_OPTIONS, strict=False)(lambda *_: function)
    return cast(Function, call)


def inner(function: Function) -> Function:
    return cast(Function, register_jitable(**_OPTIONS)(function))


def inlined(function: Function) -> Function:
    return cast(Function, register_jitable(**_OPTIONS, forceinline=True)(function))


@intrinsic  # type: ignore[untyped-decorator]
def _pointer(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return numba.types.voidptr(address), generate


@inlined
def borrowed(array: Array) -> Array:
    """A view of a C-contiguous array that counts no references, for a kernel that hands it on in a hot loop.

    numba counts them, atomically, at each call and slice, which can cost more than the work itself.
    The view does not keep the array alive: borrow only arguments, and never return the view.
    """
    return numba.carray(_pointer(array.ctypes.data), array.shape, array.dtype)  # type: ignore[no-any-return]


def _cached(function: Callable[..., Any]) -> Any:
    # The setting is the whole process's, and other libraries' cached functions are not ours to place.
    with _choosing_cache:
        others = numba.config.CACHE_LOCATOR_CLASSES
        numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}._Locator"
        try:
            return numba.njit(cache=True, **_OPTIONS)(function)
        finally:
            numba.config.CACHE_LOCATOR_CLASSES = others


@cache
def _cache_folder(source: Path) -> Path | None:
    """The user's folder for a file's kernels, which starts as a copy of the shipped one."""
    own, shipped = (root / _key(source) for root in (_CACHE_ROOT, _SHIPPED))
    with suppress(OSError):
        _CACHE_ROOT.mkdir(parents=True, exist_ok=True)
        if shipped.is_dir() and not own.exists():
            _copy_whole(shipped, own)
    if own.is_dir():
        return own
    if shipped.is_dir():
        return shipped
    return own if os.access(_CACHE_ROOT, os.W_OK) else None


@cache
def _key(source: Path) -> str:
    """numba alone would miss the files whose kernels others call. It does tell processors apart."""
    files = sorted(source.parent.glob("*.py")) if source.parent.name == "kernels" else [source]
    files += [Path(__file__), Path(__file__).parent / "tree" / "routing.py"]
    target = sys.implementation.cache_tag, sys.platform, platform.machine(), numba.__version__
    digest = hashlib.sha256(b"".join([repr(target).encode(), *(file.read_bytes() for file in files)]))
    return digest.hexdigest()[:16]


def _copy_whole(source: Path, target: Path) -> None:
    """Another process sees all of the folder or none of it."""
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        copy = Path(scratch, target.name)
        copy.mkdir()
        for file in source.iterdir():
            shutil.copyfile(file, copy / file.name)
        copy.rename(target)


@dataclass(frozen=True)
class _Locator:
    """Where a kernel is cached. numba's own locators go by the source's path, which installing changes."""

    folder: Path
    line: int

    @classmethod
    def from_function(cls, function: Callable[..., Any], source: str) -> "_Locator | None":
        folder = _cache_folder(Path(source))
        return None if folder is None else cls(folder, function.__code__.co_firstlineno)

    def get_cache_path(self) -> str:
        return str(self.folder)

    def ensure_cache_path(self) -> None:
        if self.folder.parent != _CACHE_ROOT:
            raise PermissionError(self.folder)
        self.folder.mkdir(parents=True, exist_ok=True)

    def get_source_stamp(self) -> str:
        return self.folder.name

    def get_disambiguator(self) -> str:
        return str(self.line)
