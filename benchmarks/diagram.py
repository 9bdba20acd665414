"""Layout, frames and edits on the canvas, for grown trees of 1,000 and 100,000 nodes, fully unfolded.

A frame is timed from the input event to the end of its painting. A moving frame may scale or leave
plain the cards that it has no time for; "at rest" is the frame that then draws them all.
QT_SCALE_FACTOR=2 times a HiDPI screen.
"""

import argparse
import os
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from benchmarks.tables import generated
from benchmarks.timing import best_seconds, print_header, print_row
from engine.data.inference.building import table_from_cells
from engine.export.pictures import ALL_CARD_PARTS, CardStyle, Layout, View
from engine.learning.fit import grow_model
from engine.learning.model import Model
from engine.project.operations.base import set_model
from engine.project.project import Project
from engine.settings import Pruning, Settings
from engine.tree.tree import Stop
from gui.diagram.canvas.canvas import Canvas
from gui.diagram.cards.sizes import metrics_of
from gui.diagram.layouts.drawn import drawn_part
from gui.diagram.layouts.layout import warm_up
from gui.diagram.painting import blocks, raster
from gui.diagram.painting.scenes import scene_of
from gui.document.document import Document, Preview
from gui.widgets import theme

# Orange 3.40's viewer, as measured once on two cores: seconds to open, and nodes.
ORANGE = (10.0, 10_659)
LAYOUTS = tuple(layout for layout in Layout if layout.most_nodes is None)
ZOOMS = (0.001, 0.01, 0.05, 0.15, 0.25, 0.27, 0.4, 0.61, 1.0, 3.0)
NO_KEYS, NO_BUTTON, LEFT = Qt.KeyboardModifier.NoModifier, Qt.MouseButton.NoButton, Qt.MouseButton.LeftButton


def frame(cause: Callable[[], object]) -> float:
    """Milliseconds of CPU time, which other work on the machine does not add to."""
    start = time.process_time()
    cause()
    QApplication.processEvents()
    return (time.process_time() - start) * 1000


def mouse(canvas: Canvas, kind: QEvent.Type, at: QPointF) -> None:
    button = NO_BUTTON if kind == QEvent.Type.MouseMove else LEFT
    QApplication.sendEvent(canvas, QMouseEvent(kind, at, at, button, LEFT, NO_KEYS))


def drag(canvas: Canvas) -> list[float]:
    at = canvas.stage.center()
    mouse(canvas, QEvent.Type.MouseButtonPress, at)
    moves = [at + QPointF(24, 10) * step for step in range(1, 11)]
    frames = [frame(partial(mouse, canvas, QEvent.Type.MouseMove, move)) for move in moves]
    mouse(canvas, QEvent.Type.MouseButtonRelease, at)
    return frames


def wheel(canvas: Canvas, turn: int) -> None:
    at, phase = canvas.stage.center(), Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(
        canvas, QWheelEvent(at, at, QPoint(), QPoint(0, turn), NO_BUTTON, NO_KEYS, phase, False)
    )


def opened(model: Model) -> tuple[Document, Canvas]:
    document = Document()
    canvas = Canvas(document)
    canvas.resize(1366, 768)
    canvas.show()
    document.open(Project(None, model.settings, model, folded=frozenset()))
    QApplication.processEvents()
    return document, canvas


def time_layouts(model: Model) -> None:
    tree = model.tree
    none, metrics = np.zeros(len(tree.shape), bool), metrics_of(model, ALL_CARD_PARTS)
    print_header(["layout", "nodes", "seconds"])
    for layout in LAYOUTS:
        seconds = best_seconds(lambda layout=layout: scene_of(model, drawn_part(tree, none), layout, metrics))
        print_row([layout, f"{len(tree.nodes):,}", seconds])
    seconds = best_seconds(lambda: opened(model))
    print_row(["open and paint", f"{len(tree.nodes):,}", seconds])
    print_row(["Orange, to open (not timed here)", f"{ORANGE[1]:,}", ORANGE[0]])


def time_frames(model: Model, layout: Layout) -> None:
    """About nodes drawn at random, which favours the crowded parts."""
    _, canvas = opened(model)
    canvas.set_layout(layout)
    scene, random = canvas.drawing.scene, np.random.default_rng(0)
    print_header(
        [f"{layout}: zoom", "pan, median ms", "pan, 95th", "zoom, median ms", "zoom, 95th", "at rest, worst"]
    )
    fitted = canvas.camera.zoom
    for zoom in (fitted, *ZOOMS):
        pans, zooms, rests = [], [], []
        for place in random.integers(len(scene.drawn), size=4).tolist():
            at = canvas.stage.center()
            frame(canvas.fit if zoom == fitted else partial(canvas.place, scene.centre(place), at, zoom))
            pans += drag(canvas)
            zooms += [frame(partial(wheel, canvas, turn)) for turn in (120, -60, -60, -120, 60, 60)]
            rests.append(frame(canvas.rest))
        percentiles = [float(np.percentile(times, at)) for times in (pans, zooms) for at in (50, 95)]
        print_row(["fitted" if zoom == fitted else zoom, *percentiles, max(rests)])


def compare_pans(model: Model) -> None:
    """Every view against top-down cards. They take turns, so that a busy machine slows all alike."""
    views = {layout.value: (layout, CardStyle.DETAIL, False) for layout in LAYOUTS}
    views["aligned leaves"] = (Layout.DOWN, CardStyle.DETAIL, True)
    views |= {
        f"{style} cards": (Layout.DOWN, style, False) for style in CardStyle if style is not CardStyle.DETAIL
    }
    canvases = {name: opened(model) for name in views}
    for name, (layout, style, aligns_leaves) in views.items():
        document = canvases[name][0]
        document.draw_as(View(layout, aligns_leaves, style))
        document.set_view(frozenset())
    zooms = ("fitted", 0.05, 0.27, 0.61, 1.0, 3.0, 300.0)
    times: dict[tuple[str, object], list[float]] = defaultdict(list)
    for place in np.random.default_rng(0).integers(len(model.tree.nodes), size=5).tolist():
        for zoom, (name, (document, canvas)) in product(zooms, canvases.items()):
            scene, at = canvas.drawing.scene, canvas.stage.center()
            if zoom == "fitted":
                frame(canvas.fit)
            else:
                # An icicle is whole at a zoom of 1.
                scaled = zoom * 20 if scene.layout is Layout.ICICLE else zoom
                frame(partial(canvas.place, scene.centre(place), at, min(scaled, scene.most_zoom)))
            if document.view.cards is CardStyle.DATA:
                # Its plots are counted once the view rests.
                QTest.qWait(100)
                frame(document.jobs.finish)
            times[name, zoom] += drag(canvas)
            frame(canvas.rest)
    summaries = ["all, mean ms", "to top-down", "95th", "to top-down", "worst zoom, to top-down"]
    print_header(["pan, median ms at zoom", *map(str, zooms), *summaries])
    pooled = {name: np.concatenate([times[name, zoom] for zoom in zooms]) for name in views}
    for name, frames in pooled.items():
        row = [name, *(float(np.median(times[name, zoom])) for zoom in zooms)]
        for summary in (np.mean, partial(np.percentile, q=95)):
            row += [float(summary(frames)), float(summary(frames) / summary(pooled[Layout.DOWN]))]
        worst = max(np.median(times[name, zoom]) / np.median(times[Layout.DOWN, zoom]) for zoom in zooms)
        print_row([*row, float(worst)])


def time_edits(model: Model) -> None:
    """The canvas's part: the edited model is made before the clock starts."""
    tree, random = model.tree, np.random.default_rng(0)
    internal_nodes = tree.nodes[~tree.is_leaf[tree.nodes]]
    by_rows = internal_nodes[np.argsort(tree.train.rows[internal_nodes])]
    for view in ("folded", "fitted", 0.4, 1.0):
        document, canvas = opened(model)
        if view == "folded":
            document.open(Project(None, model.settings, model))
        scene = canvas.drawing.scene
        shown = scene.drawn.nodes[~tree.is_leaf[scene.drawn.nodes]][1:]
        times: dict[str, list[float]] = {"preview": [], "prune": [], "restore": [], "slider": []}
        for step, node in enumerate(random.choice(shown, 20).tolist()):
            if isinstance(view, float):
                frame(
                    partial(
                        canvas.place, scene.centre(scene.drawn.place_of(node)), canvas.stage.center(), view
                    )
                )
            pruned = model.with_tree(tree.with_stop([node], Stop.PRUNED_BY_HAND))
            times["preview"].append(frame(partial(document.set_preview, Preview("Prune", pruned))))
            times["prune"].append(frame(partial(document.perform, set_model("Prune", pruned))))
            times["restore"].append(frame(partial(document.perform, set_model("Restore", model))))
            smaller = model.with_tree(
                tree.with_stop(by_rows[: (step + 1) * len(internal_nodes) // 100], Stop.PRUNED)
            )
            times["slider"].append(
                frame(partial(document.set_preview, Preview("Size", smaller, follow=True)))
            )
            frame(partial(document.set_preview, None))
        print_row(
            [f"{len(tree.nodes):,}", view, *(float(np.percentile(each, 95)) for each in times.values())]
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kind", default="float32", help="a table of benchmarks.tables")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--layout", type=Layout, action="append", choices=LAYOUTS)
    parser.add_argument("--pans", action="store_true", help="only compare the views' pans")
    arguments = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    QApplication([])
    theme.apply(theme.LIGHT)
    warm_up()
    raster.warm_up()
    blocks.warm_up()
    table = table_from_cells(generated(arguments.kind, arguments.rows))
    settings = partial(Settings, target="y", holdout=0, prune=Pruning.NONE, min_leaf=1, min_split=2)
    small, large = (grow_model(table, settings(max_leaves=leaves)) for leaves in (501, 50_001))
    time_layouts(large)
    compare_pans(large)
    if arguments.pans:
        return
    for layout in arguments.layout or LAYOUTS:
        time_frames(large, layout)
    print_header(["nodes", "view or zoom", "preview, 95th ms", "prune", "restore", "slider step"])
    time_edits(small)
    time_edits(large)


if __name__ == "__main__":
    main()
