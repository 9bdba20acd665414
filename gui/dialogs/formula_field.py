"""A line to type a formula in, which completes the names of columns and functions."""

from __future__ import annotations

import re
from collections.abc import Sequence

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtWidgets import QAbstractItemView, QCompleter, QLineEdit

from engine.data.formulas.terms import column_sql
from gui.widgets import theme
from gui.widgets.controls import plain_tip

_MOST_OFFERED, _POPUP_WIDTH = 50, 260
# Texts and quoted names, which may still be open, and plain words.
_WORD = re.compile(r"""'[^']*'?|"[^"]*"?|\w[\w.]*""")
# They stand between operands, where Enter or Tab must not turn them into a name that holds them.
_KEYWORDS = ("and", "or", "not", "in", "is", "null", "like", "between", "case", "when", "then", "else", "end")


class FormulaField(QLineEdit):
    """Enter or Tab takes the marked name, in quotation marks if it needs them."""

    def __init__(self, columns: Sequence[str], functions: Sequence[str], placeholder: str, tip: str) -> None:
        super().__init__(placeholderText=placeholder)
        self.setAccessibleName("Formula")
        self.setToolTip(plain_tip(tip))
        self._columns, self._functions = columns, [f"{name}(" for name in functions]
        self._offered = QStringListModel(self)
        self._completer = QCompleter(self._offered, self)
        self._completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self._completer.setWidget(self)
        self._completer.activated.connect(self._complete)
        self.textEdited.connect(self._offer)

    @property
    def popup(self) -> QAbstractItemView:
        popup = self._completer.popup()
        assert popup is not None
        return popup

    def _word(self) -> str:
        """The name that is being typed before the cursor, with its opening quotation mark."""
        # Qt counts in UTF-16.
        before = self.text().encode("utf-16-le")[: 2 * self.cursorPosition()].decode("utf-16-le", "ignore")
        word = next((each[0] for each in _WORD.finditer(before) if each.end() == len(before)), "")
        is_other = word[:1] == "'" or word[:1].isdigit() or word.count('"') == 2 or word.lower() in _KEYWORDS
        return "" if is_other else word

    def _offer(self) -> None:
        word = self._word()
        typed, names = word.removeprefix('"').casefold(), list[str]()
        if word:
            columns = [name for name in self._columns if typed in name.casefold()]
            columns.sort(key=lambda name: (name.casefold() != typed, not name.casefold().startswith(typed)))
            functions = [name for name in self._functions if name.startswith(word.upper())]
            starting = sum(name.casefold().startswith(typed) for name in columns)
            names = [*columns[:starting], *functions, *columns[starting:]]
        if not names or names[0].casefold() == word.casefold():
            self.popup.hide()
            return
        self._offered.setStringList(names[:_MOST_OFFERED])
        self.popup.setStyleSheet(f"QListView {{ border: 1px solid {theme.current().faint} }}")
        self._completer.complete(self.cursorRect().adjusted(0, 0, _POPUP_WIDTH, 6))
        self.popup.setCurrentIndex(self.popup.model().index(0, 0))

    def _complete(self, name: str) -> None:
        word = self._word()
        if word[:1] == '"' and self.text().count('"') % 2 == 0:
            # It is closed already.
            self.del_()
        self.cursorBackward(True, len(word))
        self.insert(name if name in self._functions else column_sql(name))
        self.popup.hide()

    def focusNextPrevChild(self, forwards: bool) -> bool:
        if not self.popup.isVisible():
            return super().focusNextPrevChild(forwards)
        self._complete(self.popup.currentIndex().data(Qt.ItemDataRole.DisplayRole))
        return True
