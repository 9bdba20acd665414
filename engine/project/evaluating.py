"""Which of a saved project's predictors is used, its forest or its tree, and how it is evaluated."""

from dataclasses import replace
from pathlib import Path

from engine.analysis.evaluation import evaluate, needs_rows, sealed_score
from engine.errors import InputError
from engine.learning.predictor import Predictor
from engine.learning.sealing import seal_notes
from engine.notes import Note, Wording
from engine.progress import SILENT, Progress
from engine.project.openings import opening_words
from engine.project.project import Project, model_in
from engine.project.storage.archive import load_project, save_project
from engine.project.storage.revisions import Seen
from engine.validation.assessment import Evaluation, RowSet

_OTHER_PREDICTOR = Wording(
    "other-predictor", "The project also has a {name}.", command="--with {kind} uses it instead."
)


def open_predictor(path: Path, kind: str | None = None) -> tuple[Predictor, list[Note]]:
    """Without its rows. Unless `kind` says "tree" or "forest", a note names the one that was passed over."""
    project = load_project(path, with_rows=False, with_forest=kind != "tree")
    forest, model = project.forest, project.model
    if kind is not None or forest is None or model is None:
        return _predictor_in(project, path, kind or ("forest" if forest else "tree")), []
    if forest.is_main and not model.edited and model.settings.target == forest.settings.target:
        return forest, [_OTHER_PREDICTOR(kind="tree", name="single tree")]
    return model, [_OTHER_PREDICTOR(kind="forest", name="forest")]


def _predictor_in(project: Project, path: Path, kind: str) -> Predictor:
    if kind == "tree":
        return model_in(project, path)
    if project.forest is None:
        raise InputError("The project holds no forest. Grow one with the forest command, or in the window.")
    return project.forest


def with_its_rows(path: Path, predictor: Predictor, progress: Progress = SILENT) -> Predictor:
    """The same predictor, with the rows if the file has them."""
    if predictor.has_rows:
        return predictor
    project = load_project(path, progress, with_forest=predictor.kind == "forest")
    return _predictor_in(project, path, predictor.kind)


def evaluate_saved(
    path: Path, predictor: Predictor, source: RowSet, progress: Progress = SILENT
) -> tuple[Predictor, Evaluation]:
    """Reads the rows only if they are needed. Sealed ones are scored once the file has counted the look."""
    if source is not RowSet.SEALED:
        if needs_rows(predictor, source):
            predictor = with_its_rows(path, predictor, progress)
        return predictor, evaluate(predictor, source, progress)
    seen = Seen.now(path)
    project = load_project(path, progress.part(0, 0.5))
    predictor = _predictor_in(project, path, predictor.kind)
    project = project.with_opening(opening_words(predictor, sealed_score(predictor)))
    save_project(project, path, progress=progress.part(0.5, 1), seen=seen)
    found = evaluate(predictor, source).with_caveat(project.openings_words)
    notes = (*found.origin.notes, *seal_notes(predictor.data, project.seal))
    return predictor, replace(found, origin=replace(found.origin, notes=notes))
