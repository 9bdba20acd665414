"""A scikit-learn tree is opened, pruned and compared with ours, and the better one goes back to pandas."""

import pickle
import runpy

import numpy as np
import pandas as pd
import pytest
import skops.io
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QLabel
from sklearn.compose import make_column_transformer
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from engine.learning.headline import headline_scores
from engine.learning.problem import Role
from engine.tree.words import edge_label
from gui.dialogs.compare import CompareDialog
from gui.shell.drawer import TABS
from resources.samples import SAMPLES
from tests.gui.jobs.analyst import opened, pick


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


def test_their_tree_is_pruned_and_compared_and_the_better_goes_to_pandas(window, driver, churn, tmp_path):
    table, model, expected = churn
    document = window.document
    driver.answer_files_with(model)
    driver.press("Ctrl+O")
    assert not window.workspace.settings.isVisible()
    driver.answer_files_with(table)
    driver.click(window.workspace.columns.open_table)
    assert window.workspace.settings.isVisible() and not window.workspace.columns.open_table.isVisible()
    assert predictions(document.model) == expected
    cuts = [edge_label(document.tree, node) for node in document.tree.nodes[1:].tolist()]
    assert "≤ 3.5" in cuts and max(map(len, cuts)) < 10

    size = window.show_tab("Size")
    driver.settle()
    assert not size.best.isVisible() and "Only scikit-learn" in size.caption.text()
    for _ in range(3):
        driver.trigger("prune-weakest")
    theirs = document.model
    assert len(theirs.tree.leaves) < 9 and headline_scores(theirs)[1].caveat.endswith("its maker")

    driver.grow()
    ours = document.model
    assert [variant.name for variant in document.project.variants] == ["theirs", "theirs, edited"]
    assert (theirs.data.roles == ours.data.roles).all()
    driver.trigger("compare-variants")
    dialog = opened(driver, CompareDialog)
    pick(driver, dialog.sides[0].chooser, "theirs, edited")
    assert [side.tree for side in dialog.sides] == [theirs.tree, ours.tree]
    frame = pd.read_csv(table)
    differing = sum(one != other for one, other in zip(predictions(theirs), predictions(ours), strict=True))
    assert f"They disagree on {differing:,} of 5,000 rows" in dialog.summary.text()
    held = ours.data.rows(Role.HOLDOUT)
    areas = [
        roc_auc_score(frame.churn[held] == "yes", each.predict(each.data.table, held).probabilities[:, 1])
        for each in (theirs, ours)
    ]
    assert areas[1] > areas[0]
    verdict = "The right tree has the better holdout accuracy, by more than chance."
    assert dialog.summary.text().endswith(f"{verdict} The right one has the higher AUC.")
    for side, area in zip(dialog.sides, areas, strict=True):
        assert f"AUC {area:.3f}" in side._scores.toolTip()
    dialog.reject()

    driver.answer_files_with(tmp_path / "churn_tree.py")
    driver.trigger("export-python")
    assert "agrees on" in " ".join(driver.messages())
    assert runpy.run_path(str(tmp_path / "churn_tree.py"))["predict"](frame).tolist() == predictions(ours)


def test_a_tree_joins_the_open_table_and_undo_takes_it_away(window, driver, churn):
    table, model, expected = churn
    document = window.document
    driver.open(table)
    driver.grow("churn")
    ours = document.model
    driver.open(model)
    assert [variant.name for variant in document.project.variants] == ["Original", "theirs"]
    assert predictions(document.model) == expected and (document.model.data.roles == ours.data.roles).all()
    driver.trigger("undo")
    assert document.model is ours and not document.project.variants and not driver.messages()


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
    said = [each.text() for each in window.show_tab("Rows").findChildren(QLabel) if each.isVisible()]
    assert "An imported tree has no rows until you open its table." in said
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


def test_the_many_columns_of_another_table_are_counted_and_not_listed(driver, tmp_path):
    random = np.random.default_rng(0)
    inputs = pd.DataFrame(random.normal(size=(400, 30))).add_prefix("measurement_")
    tree = DecisionTreeClassifier(random_state=0).fit(inputs, random.integers(0, 2, 400))
    skops.io.dump(tree, tmp_path / "wide.skops")
    driver.open(SAMPLES[0].path)
    asked = driver.answer_questions_with("Cancel")
    driver.open(tmp_path / "wide.skops")
    used = np.count_nonzero(tree.feature_importances_)
    assert asked[0].endswith(f"tennis.csv lacks {used} columns that the tree needs.")


def test_a_pickle_gets_the_line_that_saves_it(window, driver, tmp_path):
    (tmp_path / "model.pkl").write_bytes(pickle.dumps([]))
    driver.open(tmp_path / "model.pkl")
    assert driver.messages()[0].splitlines()[-1] == 'import skops.io; skops.io.dump(model, "model.skops")'
    assert window.document.project is None
