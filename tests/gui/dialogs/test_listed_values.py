import pytest

from gui.dialogs.relabel import RelabelDialog
from gui.dialogs.row_filter import RowFilter
from tests.gui.jobs.analyst import from_column_menu, opened
from tests.support import grown, table_of


def offered(box):
    return [box.itemText(at) for at in range(box.count())]


@pytest.mark.parametrize(
    "values",
    [["Feb", "Mar", "June", "Aug", "Dec"], ["Monday", "Friday", "Sunday"], ["April", "Bob", "March", "May"]],
)
def test_months_and_weekdays_are_offered_in_calendar_order_and_other_names_by_the_alphabet(driver, values):
    driver.show(grown(table_of(when=values * 6, y=[value == values[0] for value in values] * 6)))
    assert driver.document.table["when"].spec.labels == tuple(sorted(values))
    driver.press("Ctrl+T")
    assert offered(driver.window.show_tab("Rows").what_if.fields["when"].parent()) == ["", *values]
    from_column_menu(driver, "when", "Hold out rows by it")
    dialog = opened(driver, RowFilter)
    assert offered(dialog.value) == values
    dialog.reject()
    from_column_menu(driver, "when", "Name and labels")
    dialog = opened(driver, RelabelDialog)
    assert [dialog.labels.item(row, 0).text() for row in range(len(values))] == values
    dialog.reject()
