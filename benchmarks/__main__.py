"""Runs the benchmarks, each in a process of its own. All of them take about an hour."""

import argparse
import os
import subprocess
import sys

RUNS = {
    "growth": [[]],
    "learners": [["default"], ["textbook"]],
    "merging": [[]],
    "quality": [["shared", "--cart", "--optimise"], ["ranking", "--cart"], ["faults"], ["other", "--cart"]],
    "optimising": [["sizes"], ["optimum"], ["speed"]],
    "search": [[]],
    "reading": [[], ["--only", "scaling"]],
    "formulas": [[]],
    "exports": [[]],
    "evaluation": [[]],
    "projects": [[]],
    "diagram": [[]],
    "editing": [[]],
    "measures": [[]],
    "window": [[]],
    "actions": [[]],
    "commands": [[]],
    "first_tree": [[]],
    "scale": [[]],
    "databases": [[]],
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=RUNS, default=list(RUNS))
    environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ}
    for name in parser.parse_args().only:
        for words in RUNS[name]:
            print("\n## python -m", f"benchmarks.{name}", *words, flush=True)
            subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *words], env=environment, check=True)


main()
