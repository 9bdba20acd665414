"""Another tool's tree, from opening it to exporting it."""

import pickle

import pandas as pd
import pytest
import skops.io
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from engine.importers.opening import read_model
from engine.learning.headline import headline_scores
from gui.dialogs.compare import CompareDialog
from gui.shell.drawer import TABS
from resources.samples import SAMPLES
from tests.engine.importers.scoring import scored


@pytest.fixture
def churn(shared, tmp_path):
    """The table, the model's file, and the model's own predictions."""
    table = shared / "data" / "phone-churn.csv"
    frame = pd.read_csv(table)
    y = frame.pop("churn")
    texts = ["state", "area_code", "international_plan", "voice_mail_plan"]
    encoding = make_column_transformer((OneHotEncoder(), texts), remainder="passthrough")
    pipeline = make_pipeline(encoding, DecisionTreeClassifier(max_leaf_nodes=9, class_weight="balanced"))
    skops.io.dump(pipeline.fit(frame, y), tmp_path / "theirs.skops")
    return table, tmp_path / "theirs.skops", pipeline.predict(frame).tolist()


def predictions(model):
    return [model.classes[int(value)] for value in model.predict(model.data.table).values]


def test_their_tree_is_pruned_and_compared_and_the_better_is_exported(window, driver, churn, tmp_path):
    table, model, expected = churn
    document = window.document
    driver.open(table)
    driver.grow("churn")
    ours = document.model
    driver.answer_files_with(model)
    driver.trigger("open")
    assert [variant.name for variant in document.project.variants] == ["Original", "theirs"]
    assert predictions(document.model) == expected and (document.model.data.roles == ours.data.roles).all()

    driver.click_node(2)
    driver.trigger("prune")
    assert len(document.tree.leaves) < 9 and headline_scores(document.model)[1].caveat.endswith("its maker")
    driver.trigger("compare-variants")
    dialog = window.findChild(CompareDialog)
    driver.choose(dialog.sides[0].chooser, "Original")
    assert {side.model for side in dialog.sides} == {ours, document.model}
    driver.settle()
    assert "They disagree on" in dialog.summary.text()
    dialog.reject()
    assert headline_scores(ours)[1].value > headline_scores(document.model)[1].value

    driver.trigger("undo")
    driver.trigger("undo")
    assert document.model is ours and not document.project.variants and not driver.messages()
    driver.answer_files_with(tmp_path / "better.pmml")
    driver.trigger("export-pmml")
    better = read_model(tmp_path / "better.pmml")
    assert scored(better, pd.read_csv(table), tmp_path)[0] == predictions(ours)


def test_a_dropped_tree_opens_alone_and_then_takes_a_table(window, driver, churn):
    table, model, expected = churn
    document, dropped = window.document, QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(model))])
    buttons = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, dropped, *buttons))
    driver.settle()
    assert document.table is None and len(document.tree.leaves) == 9 and "theirs" in window.windowTitle()
    for tab in TABS:
        window.show_tab(tab)
        driver.settle()
    driver.click_node(2)
    driver.trigger("prune")
    leaves = len(document.tree.leaves)

    driver.open(table)
    assert document.table.rows == 5000 and len(document.tree.leaves) == leaves < 9
    assert predictions(document.project.variants[0].model) == expected
    driver.grow()
    assert document.settings.target == "churn" and document.model.maker is None
    driver.trigger("undo")
    driver.trigger("undo")
    assert document.table is None and len(document.tree.leaves) == leaves and not driver.messages()


def test_a_tree_that_does_not_suit_the_table_can_open_on_its_own(window, driver, churn):
    driver.open(SAMPLES[0].path)
    before, asked = window.document.project, driver.answer_questions_with("Cancel")
    driver.open(churn[1])
    assert "does not suit" in asked[0] and window.document.project is before
    driver.answer_questions_with("Open it on its own")
    driver.open(churn[1])
    assert window.document.table is None and len(window.document.tree.leaves) == 9


def test_a_pickle_gets_the_line_that_saves_it(window, driver, tmp_path):
    (tmp_path / "model.pkl").write_bytes(pickle.dumps([]))
    driver.open(tmp_path / "model.pkl")
    assert "skops.io.dump(" in driver.messages()[0] and window.document.project is None
