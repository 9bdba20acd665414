import pytest
from PySide6.QtGui import QPdfWriter

from engine.errors import Cancelled
from engine.export.pictures import Layout
from engine.progress import Progress
from gui.diagram.figures.pages import paint_pages, plan_pages
from tests.gui.diagram.figures import picture_with
from tests.support import grown, random_table


@pytest.mark.parametrize("layout", Layout)
def test_a_cancelled_picture_leaves_no_state_saved_in_its_painter(layout, qapp, qtlog, tmp_path):
    picture, progress = picture_with(grown(random_table(0, rows=300), max_depth=2), layout=layout), Progress()
    progress.stop.set()
    with pytest.raises(Cancelled):
        paint_pages(QPdfWriter(str(tmp_path / "tree.pdf")), picture, plan_pages(picture), progress)
    assert [record.message for record in qtlog.records] == []
