"""Saving, copying and printing a picture of the tree."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication, QImage, QResizeEvent
from PySide6.QtPrintSupport import QPrintDialog, QPrinter
from PySide6.QtWidgets import QDialog, QHBoxLayout, QVBoxLayout, QWidget

from engine.errors import InputError, error_in_window
from engine.export.formats import Group, formats_in
from engine.export.options import ExportOptions
from engine.export.pictures import PictureOptions, Scope
from engine.export.sizes import A4
from engine.progress import Progress
from gui.diagram.figures.formats import as_image, picture_for
from gui.diagram.figures.pages import paint_pages, paper_size, plan_pages
from gui.diagram.figures.picture import Picture
from gui.dialogs.base import Dialog
from gui.dialogs.exporting import export, may_share_tree
from gui.dialogs.picture.form import PictureForm
from gui.dialogs.picture.preview import PicturePreview, Proof, prove
from gui.document.document import Document
from gui.widgets.controls import button, label, set_role

_PREVIEW_JOB = "picture preview"


def as_on_screen(document: Document) -> PictureOptions:
    view = document.view
    style, further = view.cards, view.further_parts
    figures = (style.parts | further) & style.possible_parts if further else None
    return PictureOptions(
        Scope.UNFOLDED, document.focus, view.layout, view.aligns_leaves, style, figures=figures
    )


def export_options(document: Document, options: PictureOptions) -> ExportOptions:
    return ExportOptions(
        picture=options, folded=document.folded, colouring=document.colouring, against=document.old_policy
    )


def _maker(document: Document, options: ExportOptions, kind: str) -> Callable[[Progress], Picture]:
    """Holds plain data only, so that a job may call it."""
    assert document.model is not None
    return partial(picture_for, kind, document.model, options)


def copy_picture(parent: QWidget, document: Document, options: ExportOptions) -> bool:
    """False if the user backs out."""
    if not may_share_tree(parent, document):
        return False
    make = _maker(document, options, "png")

    def copied(image: QImage) -> None:
        QGuiApplication.clipboard().setImage(image)
        document.message.emit(f"Copied a picture of {image.width():,} × {image.height():,} pixels.")

    document.jobs.run(
        "copy picture", "Copying the picture", lambda progress: as_image(make(progress), progress), copied
    )
    return True


class PictureDialog(Dialog):
    """The choices for a picture beside its preview, and the ways in which it can leave."""

    def __init__(self, document: Document, parent: QWidget, kind: str, to_print: bool = False) -> None:
        super().__init__("Print" if to_print else "Export a picture or slides", parent)
        self._document = document
        options = replace(as_on_screen(document), size=A4 if to_print else None)
        if kind == "pptx" and not document.focus:
            options = replace(options, scope=Scope.WHOLE)
        self.form = PictureForm(document, options, kind, self)
        self.preview = PicturePreview(self)
        self.status = label(role="muted", wrap=True)
        self.copy_button = button("Copy", self._copy, tip="Put the picture on the clipboard.")
        self.print_button = button("Print…", self._print)
        self.save_button = button("Save…", self._save)
        (self.print_button if to_print else self.save_button).setDefault(True)

        top, foot, rows = QHBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        top.setSpacing(16)
        top.addWidget(self.form)
        sheet = QVBoxLayout()
        sheet.setSpacing(6)
        sheet.addLayout(self.form.title_row)
        sheet.addWidget(self.preview, 1)
        top.addLayout(sheet, 1)
        foot.addWidget(self.status, 1)
        for each in (button("Cancel", self.reject), self.copy_button, self.print_button, self.save_button):
            foot.addWidget(each)
        rows.addLayout(top, 1)
        rows.addLayout(foot)
        self.resize(1180, 620)

        self._pause = QTimer(self, singleShot=True, interval=40)
        self._pause.timeout.connect(self._refresh)
        self.form.changed.connect(self._pause.start)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._pause.start()

    def done(self, result: int) -> None:
        self._pause.stop()
        self._document.jobs.drop(_PREVIEW_JOB)
        super().done(result)

    def _options(self) -> ExportOptions:
        options = export_options(self._document, self.form.options())
        return replace(
            options, folded=self.form.folded, colouring=self.form.chosen_colouring or options.colouring
        )

    def _refresh(self) -> None:
        kind = self.form.format_name
        make = _maker(self._document, self._options(), kind)
        room, ratio = self.preview.room, self.devicePixelRatioF()
        self._document.jobs.run(
            _PREVIEW_JOB,
            "",
            lambda progress: prove(make(progress), kind, room, ratio, progress),
            self._show,
            failed=self._refuse,
        )

    def _show(self, proof: Proof) -> None:
        self.preview.show_proof(proof)
        self._say(proof.problem or proof.summary, not proof.problem, proof.is_cramped)

    def _refuse(self, error: Exception) -> None:
        if not isinstance(error, InputError):
            raise error
        self.preview.show_proof(None)
        self._say(error_in_window(error), is_possible=False)

    def _say(self, text: str, is_possible: bool, is_doubtful: bool = False) -> None:
        self.status.setText(text)
        set_role(self.status, "muted" if is_possible and not is_doubtful else "warning")
        for each in (self.copy_button, self.print_button, self.save_button):
            each.setEnabled(is_possible)

    def _copy(self) -> None:
        if copy_picture(self, self._document, self._options()):
            self.accept()

    def _save(self) -> None:
        chosen = self.form.format_name
        formats = [chosen, *(name for name in formats_in(Group.PICTURE) if name != chosen)]
        if export(self, self._document, formats, self._options()):
            self.accept()

    def _print(self) -> None:
        document, options = self._document, self._options()
        if not may_share_tree(self, document):
            return
        printer = QPrinter()
        printer.setFullPage(True)
        size = options.picture.size
        if size is not None and size.turns:
            printer.setPageSize(paper_size(size))
        question = QPrintDialog(printer, self)
        question.setOption(QPrintDialog.PrintDialogOption.PrintPageRange, False)
        if question.exec() != QDialog.DialogCode.Accepted:
            return
        make = _maker(document, options, "pdf")
        document.jobs.run(
            "print",
            "Printing",
            lambda progress: print_picture(printer, make(progress), progress),
            lambda _: document.message.emit("Sent the picture to the printer."),
        )
        self.accept()


def print_picture(printer: QPrinter, picture: Picture, progress: Progress) -> None:
    paint_pages(printer, picture, plan_pages(picture, printer.pageLayout().pageSize()), progress)
