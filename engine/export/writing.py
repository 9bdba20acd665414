"""Writing an export: what a format's writer is given, and the one call that runs it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name
from typing import Protocol

from engine.editing.typed import class_position
from engine.errors import InputError
from engine.export.formats import FORMATS, SCORING, Format, Group
from engine.export.marks import Artwork, Palette
from engine.export.options import USUAL, ExportOptions
from engine.export.pictures import Colours
from engine.export.privacy import with_named_labels
from engine.files import write_text
from engine.learning.maker import gap_notes
from engine.learning.model import Model
from engine.learning.predictor import rows_needed
from engine.notes import Note, Wording
from engine.progress import SILENT, Progress

NOT_THE_FOREST = Wording(
    "not-the-forest", "This describes the project's single tree. Only scoring a file can use its forest."
)


class Diagram(Protocol):
    """A tree as the window's painter has laid it out. Writers know it by this interface alone."""

    def save(self, kind: str, path: Path, progress: Progress) -> list[Note]: ...

    def artwork(self, kind: str, progress: Progress) -> Artwork: ...

    def palette(self, colours: Colours, diverges: bool) -> Palette: ...


# The one seam between the engine and the diagram. main.py and the window each supply it.
Painter = Callable[[Model, ExportOptions], Diagram]


@dataclass(frozen=True)
class Export:
    """One file to write, with all that a writer needs for it."""

    format: Format
    model: Model
    path: Path
    options: ExportOptions
    progress: Progress
    painter: Painter | None

    def diagram(self) -> Diagram:
        assert self.painter is not None, f"Writing {self.format.name} needs a painter."
        return self.painter(self.model, self.options)

    def save_text(self, text: str, notes: Sequence[Note] = ()) -> list[Note]:
        """Hands the notes back, for the writer to return."""
        self.progress.check()
        write_text(self.path, text)
        return list(notes)


def write_export(
    model: Model,
    name: str,
    path: Path,
    options: ExportOptions = USUAL,
    progress: Progress = SILENT,
    painter: Painter | None = None,
) -> list[Note]:
    """`name` is one of FORMATS. Returns notes for the user, the self-check's first."""
    chosen = FORMATS[name]
    if chosen.needs_rows and not model.has_rows:
        raise InputError(rows_needed(f"The {chosen.title}"))
    if (event := options.keep.best_for or options.keep.predicts) is not None:
        model = led_by(model, event)
    # A picture is drawn from the same tree as the screen, and hides other labels by itself.
    shared = model if chosen.group is Group.PICTURE else with_named_labels(model, name in SCORING)
    if chosen.group is Group.CODE:
        shared = replace(shared, tree=shared.tree.as_in_file())
    writer: Callable[[Export], list[Note]] = resolve_name(chosen.writer)
    notes = writer(Export(chosen, shared, path, options, progress, painter))
    return [*notes, *(gap_notes(model.maker, model.tree) if name in SCORING else ())]


def led_by(model: Model, event: str) -> Model:
    """With the typed class as its event, for one export."""
    position = class_position(model.target_spec, event)
    return model.with_event(model.classes[position])


def write_picture(export: Export) -> list[Note]:
    return export.diagram().save(export.format.name, export.path, export.progress)
