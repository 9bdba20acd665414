"""Makes .venv hold Treewright, and on Debian and its relatives installs the system packages too."""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / ".venv"
PYTHON = FOLDER / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# What Qt needs to open a window, and fonts for users' text in other scripts.
WINDOW_PACKAGES = (
    "fonts-dejavu-core",
    "fonts-noto-cjk",
    "libdbus-1-3",
    "libegl1",
    "libfontconfig1",
    "libgl1",
    "libglib2.0-0",
    "libxcb-cursor0",
    "libxcb-icccm4",
    "libxcb-image0",
    "libxcb-keysyms1",
    "libxcb-render-util0",
    "libxcb-shape0",
    "libxcb-xinerama0",
    "libxkbcommon-x11-0",
)
# The programs that tests run the exports in.
JUDGE_PACKAGES = (
    "chromium",
    "chromium-driver",
    "default-jre-headless",
    "fonts-liberation",
    "graphviz",
    "libreoffice-impress",
    "mariadb-server",
    "poppler-utils",
    "postgresql",
)


def prepare(for_tests: bool) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Treewright needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    try:
        _install_system_packages(WINDOW_PACKAGES + JUDGE_PACKAGES * for_tests)
        _install_treewright(".[test]" if for_tests else ".")
    except subprocess.CalledProcessError as error:
        sys.exit(
            f"Installing failed at: {' '.join(map(str, error.cmd))}\n"
            f"This is Python {sys.version.split()[0]}. README.md lists the versions and systems that install."
        )


def _install_system_packages(packages: tuple[str, ...]) -> None:
    if not shutil.which("apt-get"):
        return
    listing = ["dpkg-query", "--show", "--showformat=${db:Status-Abbrev} ${Package} ${Provides}\n"]
    lines = subprocess.run(listing, capture_output=True, text=True, check=True).stdout.splitlines()
    present = {name for line in lines if line.startswith("ii") for name in line.replace(",", " ").split()}
    missing = [package for package in packages if package not in present]
    if (
        not PYTHON.exists()
        and subprocess.run([sys.executable, "-c", "import ensurepip"], capture_output=True).returncode
    ):
        missing.append("python3-venv")
    if not missing:
        return
    if os.geteuid() and not shutil.which("sudo"):
        print("Ask an administrator to run: apt-get install", *missing, file=sys.stderr)
        return
    print("Installing system packages:", *missing, file=sys.stderr)
    apt = ["sudo"] * bool(os.geteuid()) + ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    subprocess.run([*apt, "update"], check=True)
    subprocess.run([*apt, "install", "-y", "--no-install-recommends", *missing], check=True)


def _install_treewright(requirement: str) -> None:
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    stamp = FOLDER / f"installed-{hashlib.sha256(wanted + requirement.encode()).hexdigest()[:12]}"
    if stamp.exists():
        return
    print("Installing Treewright into .venv", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(FOLDER, with_pip=True, symlinks=os.name != "nt")
    pip = [
        PYTHON,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--constraint",
        "constraints.txt",
        "--editable",
        requirement,
    ]
    # The build hook would compile in an environment of pip's own, whose numba the constraints do not pin.
    subprocess.run(pip, check=True, cwd=ROOT, env=os.environ | {"HATCH_BUILD_NO_HOOKS": "true"})
    print("Compiling the learners", file=sys.stderr)
    shipped = os.environ | {"NUMBA_CACHE_DIR": str(ROOT / "engine" / "compiled")}
    subprocess.run([PYTHON, "-m", "scripts.call_kernels"], check=True, cwd=ROOT, env=shipped)
    stamp.touch()
