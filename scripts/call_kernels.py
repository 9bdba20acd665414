"""Calls every kernel as the product does, which leaves it compiled. A wheel ships what this calls.

Usage: python -m scripts.call_kernels
"""

import sys
from dataclasses import replace

import pyarrow as pa

from engine.analysis.certainty import Certainty
from engine.analysis.segments import Segments
from engine.data.arrow import distinct
from engine.data.formulas.measures import Measure
from engine.data.reading import read_table
from engine.data.values.singles import shortest_decimals
from engine.learning.fit import grow_model, warm_up
from engine.learning.forest.bagging import ForestPlan, grow_forest
from engine.learning.growth.kernels.tails import log_chi_square_tail, log_f_tail
from engine.settings import Algorithm, Pruning, Settings
from resources import FOLDER


def call_the_engine() -> None:
    warm_up()
    table = read_table(FOLDER / "samples" / "penguins.csv")
    classes, numbers = Settings(target="species"), Settings(target="body_mass_g")
    for algorithm in Algorithm:
        grow_model(table, replace(classes, algorithm=algorithm))
    for pruning in Pruning:
        grow_model(table, replace(classes, algorithm=Algorithm.CART, prune=pruning))
    grow_model(table, replace(classes, optimise=True))
    model = grow_model(table, replace(numbers, algorithm=Algorithm.CART))
    model.with_measures([Measure("Mass", "SUM(body_mass_g)")])
    Certainty(Segments.of(grow_model(table, replace(classes, weight="body_mass_g"))))
    grow_forest(model.data, ForestPlan(trees=2))
    shortest_decimals(pa.array([0.1], pa.float32()))
    distinct(pa.chunked_array([["text"]]).dictionary_encode())
    log_chi_square_tail(1.0, 1)
    log_f_tail(1.0, 1, 1)


def call_the_diagram() -> None:
    try:
        from gui.diagram.layouts import layout
        from gui.diagram.painting import blocks, raster
    except ImportError as error:
        # The commands must install on a server without Qt's system libraries.
        print(f"The diagram's kernels are left for the first picture: {error}", file=sys.stderr)
        return
    for module in (layout, raster, blocks):
        module.warm_up()


if __name__ == "__main__":
    call_the_engine()
    call_the_diagram()
