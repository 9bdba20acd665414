import json
import subprocess
import sys
from pathlib import Path

from engine.settings import Algorithm
from resources.samples import SAMPLES

ROOT = Path(__file__).parents[1]
SCRIPT = """
import importlib, json, runpy, sys
from engine import jit

kernels, cached = [], jit._cached
jit._cached = lambda function: kernels.append(cached(function)) or kernels[-1]
runpy.run_module("scripts.call_kernels", run_name="__main__")
modules, commands = json.loads(sys.argv[1])
for module in modules:
    importlib.import_module(module)
shipped = [list(kernel.signatures) for kernel in kernels]

import main
for words in commands:
    assert main.main(words) == 0
missing = [
    f"{kernel.py_func.__module__}.{kernel.__name__} {kernel.signatures[len(known):]}"
    for kernel, known in zip(kernels, shipped, strict=True)
    if not known or kernel.signatures != known
]
print(json.dumps([len(kernels), missing]))
"""


def test_the_build_compiles_every_kernel_for_the_types_that_commands_give_it(tmp_path):
    sources = [file for package in ("engine", "gui") for file in (ROOT / package).rglob("*.py")]
    declared = {file: file.read_text(encoding="utf-8").count("\n@kernel\n") for file in sources}
    modules = [".".join(file.relative_to(ROOT).with_suffix("").parts) for file in sources if declared[file]]
    penguins, project = ROOT / "resources" / "samples" / "penguins.csv", tmp_path / "p.treewright"
    commands = [["grow", sample.path, "--target", sample.target] for sample in SAMPLES]
    commands += [["grow", penguins, "--target", "sex", "--algorithm", name] for name in Algorithm]
    commands += [
        ["grow", penguins, "--target", "body_mass_g", "--optimise", "--weight", "bill_depth_mm"],
        ["grow", penguins, "--target", "sex", "--monotone", "body_mass_g=up", "--balance", "-o", project],
        ["forest", penguins, "--target", "species", "--trees", 3],
        ["edit", project, "--leaves", 3, "-o", project],
        ["evaluate", project],
        ["segments", project],
        ["monitor", project, penguins],
        ["predict", project, penguins, "-o", tmp_path / "scored.csv"],
        ["export", project, "--format", "png", "-o", tmp_path / "tree.png"],
    ]
    given = json.dumps([modules, [list(map(str, words)) for words in commands]])
    done = subprocess.run([sys.executable, "-c", SCRIPT, given], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    count, missing = json.loads(done.stdout.splitlines()[-1])
    assert count == sum(declared.values())
    assert missing == [], "scripts/call_kernels.py must call these"
