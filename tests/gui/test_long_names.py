"""At 1366 by 768, a column's name or a number is whole wherever the window draws it."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QStyleOptionViewItem

from engine.data.formulas.measures import Measure
from engine.project.project import Project
from gui.diagram.figures.recording import record
from gui.dialogs.explanation import ExplanationDialog
from gui.panels.columns import view as columns_view
from gui.panels.inspector import counts, stability
from gui.panels.segments import gains
from gui.widgets import controls
from gui.widgets.wrapping import wrapped
from tests.gui.diagram.figures import picture_with
from tests.support import grown, table_of

NAMES = [
    "Monthly household income after tax, in hundreds of euros",
    "YearsWithTheCurrentEmployerAtTheTimeOfApplication",
    "amount_requested_by_the_applicant_in_euros_2024",
]
TARGET = "Status of the loan twelve months after it was paid out, as the bank has it"


def letters(*texts):
    return "".join("".join(texts).split())


@pytest.fixture
def window(window):
    values = {name: [row >> bit & 1 and 7 for row in range(80)] for bit, name in enumerate(NAMES)}
    values[NAMES[0]][60] = 1234567890.123456
    model = grown(table_of(**values, **{TARGET: ["good" if row % 8 else "bad" for row in range(80)]}), TARGET)
    measured = model.with_measures([Measure(f"Sum of {NAMES[2]}", f"SUM({NAMES[2]})")])
    window.document.open(Project(model.data.table, model.settings, measured))
    return window


def drawn_lines(monkeypatch, module, widget):
    """All that the widget writes through `paint_lines`, which must stay within it."""
    drawn = []

    def note(painter, room, lines, _):
        assert room.left() + max(map(painter.fontMetrics().horizontalAdvance, lines)) <= widget.width()
        assert room.height() >= len(lines) * painter.fontMetrics().ascent()
        drawn.extend(lines)

    with monkeypatch.context() as patch:
        patch.setattr(module, "paint_lines", note)
        widget.grab()
    return letters(*drawn)


def cell_text(view, index):
    """As it is drawn, having checked that it has room."""
    option, cell = QStyleOptionViewItem(), view.visualRect(index)
    option.rect, option.font, option.fontMetrics = cell, view.font(), view.fontMetrics()
    view.itemDelegateForIndex(index).initStyleOption(option, index)
    size = view.fontMetrics().size(0, option.text.replace("\u2028", "\n"))
    assert size.width() < cell.width() and size.height() <= cell.height()
    return letters(option.text)


@pytest.mark.parametrize(
    ("text", "room", "lines"),
    [
        ("YearsWithEmployer", 10, ["YearsWith", "Employer"]),
        ("amount_in_euros", 10, ["amount_in_", "euros"]),
        ("income ≤ 1,234.5", 10, ["income", "≤ 1,234.5"]),
        ("abcdefg1234.5", 10, ["abcdefg", "1234.5"]),
        ("a is b, c is d", 12, ["a is b,", "c is d"]),
        ("123456", 4, ["1234", "56"]),
    ],
)
def test_lines_break_at_a_name_s_joints_and_around_numbers(text, room, lines):
    assert wrapped(text, room, len) == lines


def test_the_columns_list_the_toolbar_and_the_inspector(driver, window, monkeypatch):
    driver.settle()
    listed = drawn_lines(monkeypatch, columns_view, window.findChild(columns_view.ColumnsList))
    assert all(letters(name) in listed for name in (*NAMES, TARGET))
    assert drawn_lines(monkeypatch, controls, window.toolbar.target) == letters(TARGET)
    driver.click_node(0)
    assert letters("Sum of", NAMES[2]) in drawn_lines(
        monkeypatch, counts, window.findChild(counts.CountsTable)
    )
    bars = window.findChild(stability.ShareBars)
    bars.show_shares([(name, 0.3) for name in NAMES])
    assert drawn_lines(monkeypatch, stability, bars) == letters(*NAMES)


def test_trying_and_explaining_a_row(driver, window):
    driver.trigger("try-row")
    form = window.show_tab("Rows").what_if
    whole = [each for each in form.findChildren(QLabel) if each.width() >= each.sizeHint().width()]
    assert {letters(each.text()) for each in whole} >= set(map(letters, NAMES))
    assert all(
        field.visibleRegion().boundingRect().width() in (0, field.width()) for field in form.fields.values()
    )
    driver.click(form.explain)
    held = window.findChild(ExplanationDialog).fixed
    assert {cell_text(held, held.model().index(row, 0)) for row in range(3)} == set(map(letters, NAMES))


def test_importance(driver, window):
    table = window.show_tab("Importance").table
    driver.settle()
    assert {cell_text(table, table.model().index(row, 0)) for row in range(3)} == set(map(letters, NAMES))


def test_the_rows_headings_wrap_and_a_long_number_further_down_widens_its_column(driver, window):
    view = window.show_tab("Rows").view
    driver.settle()
    header, model = view.horizontalHeader(), view.model()
    place = {model.headerData(at, Qt.Orientation.Horizontal): at for at in range(model.columnCount())}
    for name in (*NAMES, TARGET):
        view.scrollTo(model.index(0, place[name]))
        driver.settle()
        lines = header.lines(place[name])
        size = header.fontMetrics().size(0, "\n".join(lines))
        assert letters(*lines) == letters(name) and size.height() < header.height()
        assert size.width() < view.columnWidth(place[name])
    view.setColumnWidth(place[NAMES[0]], 60)
    view.scrollTo(long := model.index(60, place[NAMES[0]]))
    assert cell_text(view, long) == "1234567890.123456"


def test_a_measure_s_name_on_a_card_and_the_target_s_in_the_legend(window):
    measured, name = window.document.model, TARGET * 2
    many = grown(table_of(x=[1, 2, 3], **{name: list("abc")}), name)
    for model, whole in ((measured, f"Sum of {NAMES[2]}"), (many, name)):
        words = record(picture_with(model, scores=False).paint, "#ffffff").words
        assert letters(whole) in letters(*(each.text for each in words if each.align == 0))
        assert not any("…" in each.text for each in words)


def test_segments_wrap_a_measure_s_heading_and_the_cut_off_leaves_out_a_long_name(
    driver, window, monkeypatch
):
    panel, said = window.show_tab("Segments"), []
    driver.settle()
    header = panel.view.horizontalHeader()
    lines = header.lines(header.count() - 2)
    assert letters(*lines) == letters("Sum of", NAMES[2])
    assert header.height() > len(lines) * header.fontMetrics().height()
    driver.show(grown(table_of(x=[1, 2, 3, 4], **{TARGET: [1.25, 1.75, 3.25, 3.75]}), TARGET))
    monkeypatch.setattr(gains, "paint_handle", lambda *given: said.append(given[3]))
    panel = window.show_tab("Segments")
    driver.settle()
    panel.chart.grab()
    assert said[-1] == "‹ 50% of rows: 70% ›"
