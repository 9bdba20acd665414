"""What three measures add to previews and edits in the real window, as ratios to the same tree without them.

python -m benchmarks.measures [--rows N] [--nodes N]...
The Segments tab is open. Without a screen, set QT_QPA_PLATFORM=offscreen.
"""

import argparse
import statistics
from collections import defaultdict
from collections.abc import Iterator

from benchmarks.editing import REPEATS, Driver, Timing, model_of, open_window
from benchmarks.tables import generated
from benchmarks.timing import print_header, print_row
from engine.data.formulas.measures import Measure
from engine.data.inference.building import table_from_cells
from engine.editing.splitting import Below, best_split
from engine.project.operations import edits
from engine.project.project import Project

MEASURES = (
    Measure("Lent", "SUM(ABS(x0))"),
    Measure("Mean", "AVG(x1)"),
    Measure("Lost", "SUM(IF(y = 'c1', ABS(x0), 0)) / SUM(ABS(x0))"),
)
ROUNDS = 5


def gestures(driver: Driver) -> Iterator[tuple[str, list[Timing]]]:
    yield from driver.prunes()
    yield from driver.segments()
    document = driver.document
    document.select(0)
    driver.settle()
    yield "drag the root's cut", driver.drag(driver.window.inspector.split.view)
    splitting = edits.split(document.tree, 0, best_split(document.model, 0, 3), Below.KEEP)
    times = []
    for _ in range(REPEATS):
        times.append(driver.frame(lambda: document.set_preview(document.preview_of(splitting))))
        document.set_preview(None)
        driver.settle()
    yield "preview another split of the root, over all rows", times
    yield "one step of the slider, in the Size tab", driver.slider()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--nodes", type=int, action="append")
    arguments = parser.parse_args()
    table = table_from_cells(generated("float64", arguments.rows))
    with open_window() as driver:
        print_header(["nodes", "gesture", "ms without", "ms with", "ratio", "thread's ms with", "ratio"])
        for nodes in arguments.nodes or (100, 40_000):
            plain = model_of(table, nodes)
            models = plain, plain.with_measures(MEASURES)
            times: dict[str, tuple[list[Timing], list[Timing]]] = defaultdict(lambda: ([], []))
            # In turns, so that a busy spell slows both alike.
            for side in (0, 1) * ROUNDS:
                driver.document.open(Project(table, plain.settings, models[side]))
                driver.window.show_tab("Segments")
                driver.settle()
                for name, own in gestures(driver):
                    times[name][side].extend(own)
            for name, sides in times.items():
                (clock, thread), (slower_clock, slower_thread) = (
                    map(statistics.median, zip(*side, strict=True)) for side in sides
                )
                figures = [clock, slower_clock, slower_clock / clock, slower_thread, slower_thread / thread]
                print_row([f"{len(plain.tree.nodes):,}", name, *figures])


if __name__ == "__main__":
    main()
