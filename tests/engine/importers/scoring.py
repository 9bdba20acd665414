"""Scoring a frame with an imported tree, by the way that a user's file takes."""

import numpy as np

from engine.data.reading import read_table
from engine.data.schema import Schema
from engine.project.operations.importing import add_imported
from engine.project.project import Project


def scored(model, frame, folder):
    """The predictions, and by class the probabilities."""
    frame.to_csv(folder / "scored.csv", index=False)
    table = Schema.of(model).read(folder / "scored.csv")
    made = model.predict(table)
    if not model.classes:
        return made.values.tolist(), {}
    classes = np.array(model.classes)[made.values.astype(int)].tolist()
    return classes, dict(zip(model.classes, made.probabilities.T, strict=True))


def on_table(model, frame, folder, target=None):
    frame.to_csv(folder / "table.csv", index=False)
    return add_imported("Theirs", model, target)(Project(read_table(folder / "table.csv"))).project
