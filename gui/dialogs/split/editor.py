"""The own-split editor. It stands beside the canvas, which shows the split as it is shaped."""

from __future__ import annotations

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QHeaderView, QVBoxLayout, QWidget

from engine.analysis.colourings import lead_scale
from engine.analysis.explanation import rate_text
from engine.data.table import Kind
from engine.editing.splitting import Below, check_branches, check_replaceable, gain_text
from engine.editing.study import Study, study
from engine.editing.trial import SplitOutcome
from engine.errors import InputError, error_in_window
from engine.tree.split import Split
from engine.tree.words import branch_label
from gui.diagram.colours import mixed, scale_colour
from gui.dialogs.node import NodeDialog
from gui.dialogs.split.below import BelowChoice
from gui.dialogs.split.cuts import CutEditor
from gui.dialogs.split.groups import GroupEditor
from gui.dialogs.split.preview import LiveSplit
from gui.document.document import Document
from gui.widgets import theme
from gui.widgets.controls import Choice, TableView, label, plain_tip
from gui.widgets.text_table import Cell, Heading, TextTable

_JOB = "own split"
# The choices for blanks, besides a branch's position.
_BEST, _OWN = -1, -2
_MOST_BRANCHES_IN_VIEW = 4


def edit_split(document: Document, window: QWidget) -> None:
    for other in window.children():
        if isinstance(other, SplitDialog):
            other.reject()
    dialog = SplitDialog(document, window)
    # Over the inspector, so that the canvas stays in view.
    dialog.move(window.mapToGlobal(QPoint(max(window.width() - dialog.width() - 8, 0), 64)))
    dialog.show()


class SplitDialog(NodeDialog):
    """Asks for a node's column, its cuts or groups, and where blanks go."""

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(document, parent, "Split", "Split")
        tree = self.model.tree
        self.study: Study | None = None
        self.split: Split | None = None
        self._live = LiveSplit(document, self)
        self.column = Choice("Column")
        self.column.offer({spec.shown_name: at for at, spec in enumerate(tree.columns) if at != tree.target})
        self._scale = lead_scale(self.model)
        self.cuts, self.groups = CutEditor(), GroupEditor(self._scale)
        self.cuts.view.scale = self._scale
        self.blanks = Choice("Where blanks go")
        self._blank, self._blank_choices = _BEST, dict[str, int]()
        has_split = not tree.is_leaf[self.node]
        self.below = BelowChoice(Below.KEEP if has_split else Below.LEAVES, can_keep=has_split)
        self.gain = label("", "strong", wrap=True, tip="How much of the node's impurity the split removes.")
        self.branches = TableView("Branches")
        self._table = TextTable(self.branches)
        self.branches.setModel(self._table)
        self.branches.wrap(0)

        editors = QVBoxLayout()
        editors.addWidget(self.cuts)
        editors.addWidget(self.groups)
        self.groups.hide()
        self.form.setFieldGrowthPolicy(self.form.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.form.addRow("&Column", self.column)
        self.form.addRow(editors)
        self.form.addRow("&Blanks go", self.blanks)
        self.form.addRow("Be&low it", self.below)
        self.form.addRow(self.branches)
        self.form.addRow(self._verdict())
        self.resize(420, 540)

        self.column.chosen.connect(self._load)
        self.blanks.chosen.connect(self._send_blanks)
        for signal in (self.cuts.changed, self.groups.changed, self.below.chosen):
            signal.connect(self._update)
        document.set_view(document.folded - {self.node})
        self._load(None)

    def _verdict(self) -> QWidget:
        """The gain and the problem share a room of fixed height, so that typing moves no button."""
        room = QWidget()
        room.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 2)
        layout = QVBoxLayout(room)
        layout.setContentsMargins(0, 0, 0, 0)
        for line in (self.gain, self.problem):
            line.setAlignment(Qt.AlignmentFlag.AlignTop)
            layout.addWidget(line)
        return room

    def show_problem(self, text: str) -> None:
        self.gain.setVisible(not text)
        self.problem.setToolTip(plain_tip(text))
        super().show_problem(text)

    def _load(self, column: int | None) -> None:
        model, node = self.model, self.node
        self._offer(None)
        self.show_problem("")
        self.apply.setEnabled(False)
        self.gain.setText("Sorting the node's rows…")
        self.document.jobs.run(
            _JOB, "", lambda progress: study(model, node, column, progress), self._loaded, failed=self._failed
        )

    def _failed(self, error: Exception) -> None:
        self.gain.setText("")
        if not isinstance(error, InputError):
            raise error
        self.show_problem(error_in_window(error))

    def _loaded(self, made: Study) -> None:
        is_first = not self.blanks.count()
        self.column.show_value(made.trial.sweep.column)
        self._offer(made)
        editor = self._editor(made)
        editor.start(made)
        (self.groups if editor is self.cuts else self.cuts).hide()
        editor.show()
        self._blank = _first_blank(made)
        self._update()
        if is_first:
            editor.setFocus()

    def _offer(self, made: Study | None) -> None:
        self.study, self.split = made, None
        self._live.clear()
        for part in (self.cuts, self.groups, self.blanks, self.branches):
            part.setEnabled(made is not None)

    def _editor(self, made: Study) -> CutEditor | GroupEditor:
        return self.groups if made.trial.sweep.spec.kind is Kind.CATEGORY else self.cuts

    def _branch_names(self, made: Study) -> list[str]:
        if self._editor(made) is self.groups:
            return [f"With group {place + 1}" for place in range(len(self.groups.groups))]
        count = len(self.cuts.fields) + 1
        if count == 2:
            return ["With the lower values", "With the higher values"]
        return [f"With branch {place + 1}" for place in range(count)]

    def _send_blanks(self, branch: int) -> None:
        self._blank = branch
        self._update()

    def _blank_branch(self, made: Study) -> int | None:
        """Brings the choices for blanks in line with the branches, and gives the chosen one."""
        names, rows = self._branch_names(made), made.trial.sweep.blank_rows
        choices = {f"Where they gain most ({rows:,} blank)" if rows else "With the heaviest branch": _BEST}
        choices |= {name: branch for branch, name in enumerate(names)}
        choices |= {"To a branch of their own": _OWN} if rows else {}
        if choices != self._blank_choices:
            self._blank_choices = choices
            self.blanks.offer(choices)
        self._blank = self._blank if self._blank in choices.values() else _BEST
        self.blanks.show_value(self._blank)
        return {_BEST: None, _OWN: len(names)}.get(self._blank, self._blank)

    def _update(self) -> None:
        made = self.study
        if made is None:
            return
        blank = self._blank_branch(made)
        try:
            if self._editor(made) is self.groups:
                split = made.trial.split(groups=self.groups.groups, blank=blank)
            else:
                split = made.trial.split(cuts=self.cuts.typed(), blank=blank)
            outcome = made.trial.outcome(split)
            self._show_branches(split, outcome)
            check_branches(self.model, self.node, split, outcome.rows)
            check_replaceable(self.model.tree, self.node, split, self.below.value)
        except InputError as error:
            self.split = None
            self._live.clear()
            self.gain.setText("")
            self.show_problem(error_in_window(error))
            return
        self.split = split
        self.show_problem("")
        tree = self.model.tree
        name, verb = ("Gain", "gains") if tree.classes else ("Variance explained", "explains")
        words = f"{name} {gain_text(tree, self.node, outcome.stump.gain(0))}"
        if made.best_gain is not None:
            words += f"   (the best single cut {verb} {gain_text(tree, self.node, made.best_gain)})"
        self.gain.setText(words)
        self._live.show(self.node, split, self.below.value, made.trial)

    def _show_branches(self, split: Split, outcome: SplitOutcome) -> None:
        stump, event = outcome.stump, self.model.event
        spec = stump.columns[split.column]
        sizes = self.study.distribution.rows.sum(axis=1) if self.study else None

        def row(branch: int) -> list[Cell]:
            predicted = Cell(stump.prediction_text(branch + 1) if outcome.rows[branch] else "")
            if event is not None and outcome.rows[branch]:
                rate = float(outcome.shares[branch, event])
                colours = theme.current()
                colour = mixed(scale_colour(colours, self._scale, rate).rgb(), colours.text, 0.4)
                predicted = Cell(rate_text(rate), colour=colour, strong=True)
            elif stump.classes and outcome.rows[branch]:
                colour = theme.current().class_colour(int(stump.prediction[branch + 1]))
                predicted = Cell(predicted.text, colour=colour, strong=True)
            return [
                Cell(branch_label(spec, split, branch, 6, sizes)),
                Cell(f"{outcome.rows[branch]:,}"),
                predicted,
            ]

        headings = [
            Heading("Branch"),
            Heading("Rows", tip="The training rows that take this branch.", is_number=True),
            Heading("Predicts", tip="What a leaf on this branch would predict.", is_number=True)
            if event is None
            else Heading("Rate", tip=f"{self._scale.title} in the branch's training rows.", is_number=True),
        ]
        self._table.show_rows(headings, split.branches, row)
        header = self.branches.horizontalHeader()
        header.resizeSection(1, 72)
        # For the longest class, so that the column keeps still while a cut moves.
        widest = max(stump.shown_classes, key=len, default="")
        needed = QFontMetrics(theme.font(strong=True)).horizontalAdvance(widest) + 20
        header.resizeSection(2, min(max(needed, 100), 170))
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.branches.setFixedHeight(
            header.sizeHint().height() + 24 * min(split.branches, _MOST_BRANCHES_IN_VIEW) + 3
        )

    def done(self, result: int) -> None:
        self.document.jobs.drop(_JOB)
        self.study = None
        super().done(result)
        if result == self.DialogCode.Accepted:
            self._live.commit()
        else:
            self._live.clear()


def _first_blank(made: Study) -> int:
    """The editor opens on the split as it stands, so a choice for blanks that is not the best is kept."""
    start = made.start
    if start is None:
        return _BEST
    groups = [group for group in start.groups if group]
    valued = len(groups) or len(start.cuts) + 1
    if valued < start.branches:
        return _OWN
    return _BEST if made.trial.split(start.cuts, groups).blank == start.blank else start.blank
