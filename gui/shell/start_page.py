"""The first screen: open a file, go back to a recent one, or try a sample."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget

from gui.widgets import preferences, theme
from gui.widgets.controls import ElidedLabel, button, heading, label, plain_tip, set_role
from resources import FOLDER
from resources.samples import SAMPLES, Sample

_WIDTH = 860
_RECENT_SHOWN = 6


class StartPage(QWidget):
    """It only says what was asked for, since it is shown before anything that could do it has loaded."""

    # An action's id, a recent file's Path, a Sample.
    action_chosen = Signal(str)
    file_chosen = Signal(object)
    sample_chosen = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        set_role(self, "canvas")
        self._pictures: list[tuple[QLabel, str]] = []
        self.samples = {sample.title: self._card(sample) for sample in SAMPLES}
        self.open_button = button("Open a file…", partial(self.action_chosen.emit, "open"), "primary")
        self.paste_button = button("Paste cells", partial(self.action_chosen.emit, "paste-table"))
        self.database_button = button("From a database…", partial(self.action_chosen.emit, "open-database"))
        self.recent = QWidget()

        sheet = QWidget()
        sheet.setMaximumWidth(_WIDTH)
        self._column = QVBoxLayout(sheet)
        self._column.setSpacing(10)
        self._column.addStretch(2)
        self._column.addLayout(self._title())
        self._column.addSpacing(14)
        self._column.addWidget(self._drop_zone())
        self._column.addWidget(heading("Or try a sample"))
        cards = QHBoxLayout()
        for card in self.samples.values():
            cards.addWidget(card, 1)
        self._column.addLayout(cards)
        self._column.addWidget(self.recent)
        self._column.addStretch(3)
        QHBoxLayout(self).addWidget(sheet)
        self.list_recent()

    def load_icons(self) -> None:
        """Apart from the rest, because loading the icon font would hold up the first frame."""
        for picture, name in self._pictures:
            picture.setPixmap(theme.icon(name).pixmap(22, 22))

    def _title(self) -> QHBoxLayout:
        logo = label()
        logo.setPixmap(QIcon(str(FOLDER / "icons" / "treewright.svg")).pixmap(56, 56))
        words = QVBoxLayout()
        words.setSpacing(0)
        words.addWidget(label("Treewright", "display"))
        words.addWidget(
            label("Grow a decision tree from your table, question it, and take the rules.", "muted")
        )
        line = QHBoxLayout()
        line.setSpacing(16)
        line.addWidget(logo)
        line.addLayout(words, 1)
        return line

    def _drop_zone(self) -> QWidget:
        zone = QWidget()
        set_role(zone, "drop")
        buttons = QHBoxLayout()
        buttons.addStretch()
        buttons.addWidget(self.open_button)
        buttons.addWidget(self.database_button)
        buttons.addWidget(self.paste_button)
        buttons.addStretch()
        formats = "CSV, Excel, Parquet, SPSS, SAS, PMML, scikit-learn and more. It stays on this computer."
        layout = QVBoxLayout(zone)
        layout.setContentsMargins(20, 26, 20, 26)
        layout.setSpacing(8)
        for text in (
            label("Drop a table, a project or a tree here", "title"),
            label(formats, "muted", wrap=True),
        ):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
            layout.addWidget(text)
        layout.addSpacing(4)
        layout.addLayout(buttons)
        return zone

    def _card(self, sample: Sample) -> QPushButton:
        card = button("", partial(self.sample_chosen.emit, sample), "card")
        card.setAccessibleName(f"Sample: {sample.title}")
        card.setAccessibleDescription(sample.question)
        card.setCursor(Qt.CursorShape.PointingHandCursor)
        picture = label()
        picture.setFixedSize(22, 22)
        self._pictures.append((picture, sample.icon))
        layout = QGridLayout(card)
        layout.setContentsMargins(14, 12, 12, 12)
        layout.setVerticalSpacing(3)
        layout.addWidget(picture, 0, 0)
        layout.addWidget(label(sample.title, "title"), 0, 1)
        layout.addWidget(label(sample.question, wrap=True), 1, 0, 1, 2)
        layout.addWidget(label(f"{sample.size}\n{sample.credit}", "small"), 2, 0, 1, 2)
        layout.setRowStretch(1, 1)
        return card

    def _forget_recent(self) -> None:
        preferences.forget_files()
        self.list_recent()

    def list_recent(self) -> None:
        old, self.recent = self.recent, QWidget()
        self._column.replaceWidget(old, self.recent)
        old.hide()
        old.deleteLater()
        paths = preferences.recent_files()[:_RECENT_SHOWN]
        grid = QGridLayout(self.recent)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(3)
        grid.setHorizontalSpacing(16)
        grid.setColumnStretch(1, 1)
        if paths:
            grid.addWidget(heading("Recent"), 0, 0)
            clear = button("Clear the list", self._forget_recent, "link")
            grid.addWidget(clear, 0, 1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignBottom)
        for row, path in enumerate(paths, 1):
            link = button(path.name, partial(self.file_chosen.emit, path), "link")
            link.setToolTip(plain_tip(str(path)))
            link.setMaximumWidth(_WIDTH // 2)
            grid.addWidget(link, row, 0)
            grid.addWidget(ElidedLabel(str(path.parent), "small"), row, 1)
