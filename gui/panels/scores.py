"""The line below the diagram: the tree's size and its headline scores."""

from __future__ import annotations

from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.analysis.segments import OwnRows, action_phrases
from engine.data.text import capitalised, counted
from engine.learning.headline import DESCRIBES_SETTINGS, Score, headline_scores
from engine.learning.model import MAYBE_SEEN_BY_MAKER, SEEN_WHILE_EDITING
from engine.notes import shortened
from gui.document.document import Document
from gui.panels.base import Panel, laid_out_once
from gui.widgets.controls import label, plain_tip, set_role
from gui.widgets.flow_layout import FlowLayout

_SOURCES = {
    "training": "The tree was fitted to these rows, so this flatters it.",
    "holdout": "These rows were kept back from growing, so they show how it does on new ones.",
    "cross-validated": "Each row was predicted by a tree that was grown without it, with the same settings.",
}
_CAVEATS = {
    SEEN_WHILE_EDITING: (
        "You have watched this score while editing, which slowly fits the tree to these rows too."
    ),
    MAYBE_SEEN_BY_MAKER: "But another tool made this tree, and may have learned from them.",
    DESCRIBES_SETTINGS: "It describes the settings, not the edited tree.",
}


class _Figure(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.name, self.value, self.caveat = label("", "muted"), label("", "strong"), label("", "caveat")
        self.against, self.others = label("", "muted"), label("", "strong")
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 12, 0)
        layout.setSpacing(5)
        for part in (self.name, self.value, self.against, self.others, self.caveat):
            layout.addWidget(part)

    def show_score(self, score: Score, names_metric: bool, is_main: bool) -> None:
        self.name.setText(f"{score.source} {score.measure}" if names_metric else score.source)
        self.value.setText(score.figure)
        # Whose baseline it is stands in the tooltip, for room.
        against = f"against {score.metric.figure(score.baseline[0])}" if score.baseline else ""
        for part, text in ((self.against, against), (self.others, "  ".join(score.other_figures))):
            part.setText(text)
            part.setVisible(is_main and bool(text))
        # The rest is in the tooltip, so that the first edit does not wrap the line and move the diagram.
        self.caveat.setText(score.caveat.partition(",")[0])
        self.caveat.setVisible(bool(score.caveat))
        caveat = f" {_CAVEATS[score.caveat]}" if score.caveat else ""
        rows = counted(score.rows, "row") + (f", weighted by {score.weight}" if score.weight else "")
        sentence = capitalised(score.full_words)
        words = f"{sentence}. {score.metric.about} From {rows}. {_SOURCES[score.source]}"
        self.setToolTip(plain_tip(words + caveat))
        self.setAccessibleName(score.full_words)


class ScoreLine(Panel):
    """The number of leaves, and a headline for each set of rows."""

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(document, parent)
        set_role(self, "bar")
        self.setAccessibleName("Scores")
        self.leaves = label(
            "", "strong", tip="Each leaf is one rule. Folded nodes count; pruned ones do not."
        )
        self.leaves.setContentsMargins(0, 0, 12, 0)
        self.figures = [_Figure() for _ in _SOURCES]
        self.action_totals = label("", "muted")
        flow = FlowLayout(gap=2)
        for part in (self.leaves, *self.figures, self.action_totals):
            flow.addWidget(part)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(13, 7, 0, 6)
        layout.addLayout(flow)
        self.refresh_on(document.model_changed)

    def refresh(self) -> None:
        model = self.document.model
        scores = headline_scores(model) if model else []
        self.leaves.setText(model.tree.size_words if model else "No tree yet")
        main = "holdout" if model and model.holdout is not None else "training"
        for place, figure in enumerate(self.figures):
            figure.setVisible(place < len(scores))
            if place < len(scores):
                with laid_out_once(figure):
                    figure.show_score(scores[place], place == 0, scores[place].source == main)
        phrases = action_phrases(model, OwnRows(main)) if model else {}
        lines = [f"{shortened(name)} {phrase}" for name, phrase in phrases.items()]
        # One action has room here, and the Segments tab lists them all.
        self.action_totals.setText(f"{main}: {lines[-1]}" if lines else "")
        self.action_totals.setToolTip(plain_tip("\n".join([f"Of the {main} rows:", *lines])))
        self.action_totals.setVisible(bool(lines))
