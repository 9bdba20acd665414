"""Opening, saving and closing, without losing work."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from engine.data.reading import read_table
from engine.data.schema import LACKS_COLUMNS
from engine.errors import InputError, error_in_window
from engine.export.pictures import View
from engine.importers.opening import MODEL_SUFFIXES, is_model, read_model
from engine.learning.model import Model
from engine.notes import window_text
from engine.progress import Progress
from engine.project.operations.base import Operation, Result
from engine.project.operations.importing import add_imported, add_table, alone, awaits_table
from engine.project.project import Project
from engine.project.sharing import identifiers_in_copy, single_rows_in_copy
from engine.project.storage.archive import SUFFIX, is_project, load_project, save_project
from engine.project.storage.revisions import ChangedOnDisk, Seen
from engine.settings import Algorithm, Settings
from gui.dialogs.exporting import may_share
from gui.dialogs.reading.opening import TABLE_FILTERS, open_database, open_table, paste_table
from gui.document.document import Document
from gui.document.growing import grow
from gui.widgets import preferences
from gui.widgets.messages import ask_open_path, ask_save_path, choose, confirm
from resources.samples import Sample

_SAVING = ("save", "save copy")
_EASILY_REDONE = ("open", "grow", "edit", "size curve")
_LONGEST_REASON = 240


class Files(QObject):
    """Opens and saves the document's project, and asks before unsaved work would be lost."""

    # The project's path or the list of recent files changed.
    changed = Signal()

    def __init__(self, document: Document, window: QWidget) -> None:
        super().__init__(window)
        self._document, self._window = document, window
        self._after_saving: Callable[[], object] | None = None
        self._opening: Path | None = None
        self._has_changed_since_asking = False
        document.opened.connect(self._remember_opened)
        document.changed.connect(self._note_change)

    @property
    def name(self) -> str:
        document = self._document
        if document.path is not None:
            return document.path.name
        if document.table is None and document.project and document.project.variants:
            return document.project.variants[0].name
        return document.table.name if document.table else "Untitled"

    @property
    def is_modified(self) -> bool:
        return self._document.project is not None and not self._document.undo_stack.isClean()

    def may_leave(self, retry: Callable[[], object]) -> bool:
        """Whether the open project can be let go now. If it is saved first, `retry` runs after that."""
        jobs = self._document.jobs
        if not any(map(jobs.is_running, _SAVING)):
            busy = [job.label for job in jobs.running if job.label and job.key not in _EASILY_REDONE]
            if busy and not confirm(self._window, "Work in progress", f"Not finished: {busy[0]}.", "Stop it"):
                return False
            if not self.is_modified:
                return True
            question = f"Save the changes to {self.name} as a project?"
            answer = choose(self._window, "Unsaved changes", question, ["Save", "Discard"])
            if answer != "Save":
                return answer == "Discard"
            if not self.save():
                return False
        self._after_saving = retry
        return False

    def close(self) -> None:
        if self.may_leave(self.close):
            self._opening = None
            self._document.open(None)

    def ask_to_open(self) -> None:
        trees = " ".join(f"*.{suffix}" for suffix in MODEL_SUFFIXES)
        filters = f"{TABLE_FILTERS};;Treewright projects (*{SUFFIX});;Other tools' trees ({trees})"
        if path := ask_open_path(self._window, "Open a table, a project or a tree", filters):
            self.open(path)

    def open(self, path: Path) -> None:
        """Another tool's tree joins the open table, and a table joins such a tree, if they suit."""
        document = self._document
        if is_model(path):
            read = partial(read_model, path)
            document.jobs.run("open", f"Opening {path.name}", read, partial(self._take_model, path))
        elif document.project and awaits_table(document.project) and not is_project(path):
            open_table(document, path, self._window, lambda own: self._join(add_table(own.rows), path, own))
        else:
            self._open_anew(path)

    def _take_model(self, path: Path, model: Model) -> None:
        if self._document.table is not None:
            self._join(add_imported(path.stem, model), path, alone(path.stem, model))
        else:
            # Not at once: a job's result is being delivered.
            QTimer.singleShot(0, self, lambda: self._enter_alone(path, alone(path.stem, model)))

    def _join(self, joining: Operation, path: Path, on_its_own: Project) -> None:
        """`on_its_own` is what the file holds, for when it does not suit the open project."""
        document = self._document

        def offer(error: InputError) -> None:
            question = f"{path.name} does not suit {self.name}. {_why_unsuited(error)}"
            if confirm(self._window, f"Opening {path.name}", question, "Open it on its own"):
                self._enter_alone(path, on_its_own)

        def failed(error: Exception) -> None:
            if isinstance(error, InputError):
                QTimer.singleShot(0, self, lambda: offer(error))
            else:
                document.jobs.failed.emit(joining.label, error)

        def go_on(made: Result | Operation) -> None:
            assert isinstance(made, Operation)
            document.perform(made)

        assert document.project is not None
        document.jobs.run(
            "open", joining.label, partial(joining.step, document.project), go_on, failed=failed
        )

    def _enter_alone(self, path: Path, project: Project) -> None:
        if self.may_leave(lambda: self._enter_alone(path, project)):
            self._begin(path)
            notes = project.model.notes if project.model else ()
            self._enter(project, then=lambda: self._document.message.emit(window_text(notes)))

    def _open_anew(self, path: Path) -> None:
        if not self.may_leave(lambda: self._open_anew(path)):
            return
        self._begin(path)
        document = self._document

        def load(progress: Progress) -> tuple[Seen, Project] | None:
            return (Seen.now(path), load_project(path, progress)) if is_project(path) else None

        def show(loaded: tuple[Seen, Project] | None) -> None:
            if loaded is None:
                open_table(document, path, self._window, self._enter)
            else:
                seen, project = loaded
                self._enter(project, path, seen)

        document.jobs.run("open", f"Opening {path.name}", load, show)

    def paste(self) -> None:
        if self.may_leave(self.paste):
            self._begin(None)
            paste_table(self._document, self._window, self._enter)

    def ask_for_database(self) -> None:
        if self.may_leave(self.ask_for_database):
            self._begin(None)
            open_database(self._document, self._window, self._enter)

    def open_sample(self, sample: Sample) -> None:
        if not self.may_leave(lambda: self.open_sample(sample)):
            return
        self._begin(None)
        document = self._document

        def load(progress: Progress) -> Project:
            settings = Settings(target=sample.target, event=sample.event)
            if sample.algorithm is not None:
                settings = replace(settings, algorithm=Algorithm(sample.algorithm))
            view = View(class_counts=sample.class_counts)
            return Project(read_table(sample.path, progress=progress), settings, view=view)

        def settle() -> None:
            # The sample's own tree is one click away, so leaving it needs no question.
            if document.undo_stack.count() == 1:
                document.undo_stack.setClean()

        def show(project: Project) -> None:
            self._enter(project, then=lambda: grow(document, then=settle))

        document.jobs.run("open", f"Opening {sample.title}", load, show)

    def _begin(self, path: Path | None) -> None:
        self._opening, self._has_changed_since_asking = path, False

    def _enter(
        self,
        project: Project,
        path: Path | None = None,
        seen: Seen | None = None,
        then: Callable[[], None] | None = None,
    ) -> None:
        """Loading takes time, in which the user may have gone on with the open project."""

        def show() -> None:
            self._document.open(project, path, seen)
            if then is not None:
                then()

        def ask() -> None:
            if self.may_leave(ask):
                show()

        if self._has_changed_since_asking or any(map(self._document.jobs.is_running, _SAVING)):
            # Not at once: a job's result is being delivered.
            QTimer.singleShot(0, self, ask)
        else:
            show()

    def save(self) -> bool:
        """False if the user gave up choosing a file."""
        if self._document.path is None:
            return self.save_as()
        self._write(self._document.path, with_rows=True)
        return True

    def save_as(self) -> bool:
        path = self._ask_where("Save project", "")
        if path is not None:
            self._write(path, with_rows=True)
        return path is not None

    def save_without_rows(self) -> None:
        project = self._document.to_save()
        if not may_share(self._window, identifiers_in_copy(project), single_rows_in_copy(project)):
            return
        path = self._ask_where("Save a copy without rows", " without rows")
        if path is None:
            return
        if self._is_own(path):
            raise InputError(
                f"{path.name} is the open project, and its rows would be lost. Use another name."
            )
        self._write(path, with_rows=False)

    def _is_own(self, path: Path) -> bool:
        own = self._document.path
        return own is not None and path.exists() and own.exists() and path.samefile(own)

    def _ask_where(self, title: str, ending: str) -> Path | None:
        name = f"{Path(self.name).stem}{ending}{SUFFIX}"
        return ask_save_path(self._window, title, name, {SUFFIX: "Treewright project"})

    def _write(self, path: Path, with_rows: bool, is_confirmed: bool = False) -> None:
        document = self._document
        # For any other file, the file dialog has asked.
        is_watched = not is_confirmed and self._is_own(path)
        seen = document.seen if is_watched and document.seen else Seen.now(path)
        saved, written = document.project, document.to_save()
        self._after_saving = None

        def write(progress: Progress) -> None:
            save_project(written, path, with_rows, progress, seen)

        def finish(_: None) -> None:
            if with_rows:
                document.path, document.seen = path, seen
                if document.project is saved:
                    document.undo_stack.setClean()
                else:
                    document.undo_stack.resetClean()
                preferences.remember_file(path)
                self.changed.emit()
            document.message.emit(f"Saved {path}{'' if with_rows else ', without the rows'}.")
            retry, self._after_saving = self._after_saving, None
            if retry is not None:
                retry()

        def fail(error: Exception) -> None:
            retry, self._after_saving = self._after_saving, None
            if with_rows and isinstance(error, ChangedOnDisk):
                # Not at once: a job's result is being delivered.
                QTimer.singleShot(0, self, lambda: self._ask_to_replace(path, retry))
            else:
                document.jobs.failed.emit(label, error)

        label = f"Saving {path.name}"
        document.jobs.run("save" if with_rows else "save copy", label, write, finish, failed=fail)

    def _ask_to_replace(self, path: Path, retry: Callable[[], object] | None) -> None:
        question = (
            f"{path.name} has changed on disk since you opened or last saved it. "
            "Replacing it erases what was written there."
        )
        answer = choose(self._window, "Changed on disk", question, ["Save as…", "Replace"])
        if answer == "Replace":
            self._write(path, with_rows=True, is_confirmed=True)
        elif answer is None or not self.save_as():
            return
        self._after_saving = retry

    def _note_change(self) -> None:
        self._has_changed_since_asking = True

    def _remember_opened(self) -> None:
        if self._opening is not None and self._document.project is not None:
            preferences.remember_file(self._opening)
            preferences.remember_folder(self._opening.resolve().parent)
        self._opening = None
        self.changed.emit()


def _why_unsuited(error: InputError) -> str:
    """A tree of another table lacks every column, and their names would bury the question."""
    note = error.note
    if note.code != LACKS_COLUMNS.code or len(note.text) <= _LONGEST_REASON:
        return error_in_window(error)
    return f"{note.value('file')} lacks {note.value('count')} that the tree needs."
