"""Compiles the kernels into a wheel or an editable install, so that the first tree need not wait."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_SHIPPED = "engine/compiled"


class CompileKernels(BuildHookInterface):
    """The wheel stays one for any Python and platform: where its kernels do not fit, they are not used."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        if version == "editable":
            folder = str(Path(self.root, _SHIPPED))
        else:
            folder = self._scratch.name
            build_data["force_include"][folder] = _SHIPPED
        command = [sys.executable, "-m", "scripts.call_kernels"]
        subprocess.run(command, cwd=self.root, env=os.environ | {"NUMBA_CACHE_DIR": folder}, check=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
