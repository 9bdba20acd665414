"""scikit-learn's own predictions are the judge."""

import json
import pickle
import sys
import zipfile
from io import BytesIO

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    PolynomialFeatures,
    StandardScaler,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier

from engine.data.inference.building import with_kind
from engine.data.table import Kind
from engine.editing.pruning import prune
from engine.editing.recount import recount_on_all
from engine.errors import InputError
from engine.importers.opening import is_model, read_model
from engine.learning.headline import headline_scores
from engine.project.in_force import pending
from engine.project.operations import settings, trees
from engine.project.operations.importing import alone
from engine.project.storage.archive import load_project, save_project
from engine.tree.split import Split
from engine.tree.words import edge_words
from tests.engine.importers.scoring import on_table, scored
from tests.engine.project.same import assert_same

NUMBERS, CATEGORIES = ["amount", "count", "large"], ["colour", "code", "member"]


def frame_of(seed, rows=300, colours=("red", "green", " blue", "?", "grey")):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "amount": random.normal(size=rows).round(random.integers(1, 9)),
            "colour": random.choice(
                colours, rows, p=np.arange(len(colours), 0, -1) / sum(range(len(colours) + 1))
            ),
            "count": random.integers(0, 6, rows),
            "code": random.choice([1, 2, 10], rows),
            # 32 bits cannot tell these apart from their neighbours.
            "large": 2.0**25 + random.integers(0, 40, rows),
            "member": random.random(rows) < 0.4,
        }
    ).astype({"colour": object})
    signal = frame.amount + (frame["count"] > 2) + (frame.colour == "red") + (frame.code == 2) + frame.member
    signal += (frame.large - 2**25) / 30 + random.normal(size=rows)
    for name in ("amount", "colour"):
        is_blank = random.random(rows) < 0.15
        frame.loc[is_blank, name] = np.nan
        signal += is_blank
    return frame, signal


def random_pipeline(seed):
    random = np.random.default_rng(seed)

    def one_of(*options):
        return options[random.integers(len(options))]

    frame, signal = frame_of(seed)
    encoder = one_of(
        OneHotEncoder(handle_unknown="ignore", drop=one_of(None, "first", "if_binary"), sparse_output=False),
        OneHotEncoder(
            handle_unknown=one_of("infrequent_if_exist", "ignore"),
            max_categories=3,
            drop=one_of(None, "first"),
            sparse_output=False,
        ),
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=one_of(-1, np.nan)),
    )
    filling = one_of("passthrough", SimpleImputer(strategy="most_frequent"))
    numbers = one_of(
        "passthrough",
        SimpleImputer(strategy=one_of("mean", "median", "constant"), add_indicator=one_of(True, False)),
        make_pipeline(SimpleImputer(), one_of(StandardScaler(), MinMaxScaler(clip=True))),
    )
    parts = [("categories", make_pipeline(filling, encoder), one_of(CATEGORIES, [1, 3, 5]))]
    if one_of(True, False):
        before = ColumnTransformer(parts, remainder=numbers)
    else:
        before = ColumnTransformer([("numbers", numbers, one_of(NUMBERS, slice(0, 5, 2))), *parts])
    shared = {"max_depth": one_of(3, 6, None), "random_state": seed}
    if seed % 3:
        y = pd.qcut(signal, one_of(2, 3), labels=False)
        y = one_of(y, np.array(["b", "a", "C"])[y])
        kind = one_of(DecisionTreeClassifier, ExtraTreeClassifier)
        tree = kind(class_weight=one_of(None, "balanced", {y[0]: 2.5}), **shared)
    else:
        y, tree = signal, DecisionTreeRegressor(**shared)
    pipeline = make_pipeline(before, tree)
    weights = {f"{pipeline.steps[-1][0]}__sample_weight": one_of(None, random.uniform(0.1, 3, len(y)))}
    return pipeline.fit(frame, y, **weights), frame.assign(y=y)


def imported(estimator, folder):
    skops.io.dump(estimator, folder / "tree.skops")
    return read_model(folder / "tree.skops")


def at_the_cuts(model, frame):
    """A row on each side of every cut, as near as doubles can be."""
    tree, rows = model.tree, []
    for node in tree.internal_nodes.tolist():
        split = tree.split(node)
        for cut in split.cuts:
            for value in (cut, np.nextafter(cut, np.inf)):
                rows.append(
                    frame.sample(4, random_state=node).assign(**{tree.columns[split.column].name: value})
                )
    return pd.concat([frame, *rows], ignore_index=True)


def assert_agrees(model, estimator, frame, folder):
    predictions, probabilities = scored(model, frame, folder)
    expected = estimator.predict(frame)
    if not model.classes:
        assert predictions == expected.tolist()
        return
    assert predictions == list(map(str, expected))
    for label, theirs in zip(estimator.classes_, estimator.predict_proba(frame).T, strict=True):
        np.testing.assert_allclose(probabilities[str(label)], theirs, rtol=0, atol=1e-12)


@pytest.mark.filterwarnings("ignore:Found unknown categories")
@pytest.mark.parametrize("seed", range(15))
def test_random_pipelines_predict_the_same_with_and_without_a_table(seed, tmp_path):
    pipeline, table = random_pipeline(seed)
    model = imported(pipeline, tmp_path)
    later, _ = frame_of(seed + 1000, 100, ("red", "pink", " blue", "?", "grey", "green"))
    rows = at_the_cuts(model, pd.concat([table.drop(columns="y"), later]))
    assert_agrees(model, pipeline, rows, tmp_path)
    # The table lacks one of the maker's categories.
    project = on_table(model, table[table.colour != "grey"], tmp_path)
    assert project.shown.settings.target == "y" and not pending(project).notes
    for whole in (project, alone("Theirs", model)):
        save_project(whole, tmp_path / "saved.treewright")
        assert_same(whole, load_project(tmp_path / "saved.treewright"))
    assert_agrees(project.shown, pipeline, rows, tmp_path)


def test_the_cut_that_is_shown_divides_32_bit_numbers_as_scikit_learn_does(tmp_path):
    random = np.random.default_rng(0)
    x = pd.DataFrame({"x": (random.normal(size=200) * 40).round(2)})
    theirs = DecisionTreeRegressor().fit(x, random.normal(size=200))
    tree, thresholds = imported(theirs, tmp_path).tree, theirs.tree_.threshold[theirs.tree_.feature == 0]
    nodes = sorted(tree.internal_nodes.tolist(), key=lambda node: tree.split(node).cuts)
    for node, threshold in zip(nodes, np.sort(thresholds), strict=True):
        _, sign, text, *_ = edge_words(tree, tree.children(node)[0]).split()
        cut = np.float32(text)
        near = np.array([np.nextafter(cut, -np.inf), cut, np.nextafter(cut, np.inf)], np.float32)
        assert (near.astype(float) <= threshold).tolist() == [True, sign == "≤", False]
        assert len(text) <= 11


def test_one_hot_tests_are_categories_and_counts_are_of_real_rows(tmp_path):
    frame = pd.DataFrame({"colour": ["red"] * 6 + ["blue"] * 3 + ["grey"] * 3, "n": 1})
    y = ["a"] * 5 + ["b"] * 5 + ["a", "b"]
    encoding = ColumnTransformer([("c", OneHotEncoder(), make_column_selector(dtype_exclude=np.number))])
    pipeline = make_pipeline(encoding, DecisionTreeClassifier(max_depth=1, class_weight={"a": 1, "b": 9}))
    model = imported(pipeline.fit(frame, y), tmp_path)
    assert [edge_words(model.tree, node) for node in (1, 2)] == ["colour is not red", "colour is red"]
    assert model.train.class_rows([0, 1, 2]).tolist() == [[6, 6], [1, 5], [5, 1]]
    assert model.tree.predicted(2) == "b" and headline_scores(model)[0].value == 0.5


def test_a_tie_goes_to_the_makers_first_class_whatever_the_tables_order(tmp_path):
    frame = pd.DataFrame({"x": [1, 1, 2, 2], "y": ["a", "B", "a", "a"]})
    model = imported(DecisionTreeClassifier().fit(frame[["x"]], frame.y), tmp_path)
    model = on_table(model, frame, tmp_path).shown
    assert model.classes == ("a", "B") and scored(model, frame, tmp_path)[0] == ["B", "B", "a", "a"]


def test_figures_that_the_file_lacks_give_no_score_until_there_is_a_table(tmp_path):
    frame, y = frame_of(0)
    tree = DecisionTreeRegressor(criterion="absolute_error", max_depth=2).fit(frame[["count"]], y)
    model = imported(tree, tmp_path)
    assert headline_scores(model) == []
    training, _ = headline_scores(made := on_table(model, frame.assign(y=y), tmp_path).shown)
    rows = made.data.rows()
    assert training.value == pytest.approx(tree.score(frame[["count"]].iloc[rows], y[rows]))


def test_an_array_takes_columns_by_place_and_dummies_become_categories(tmp_path):
    frame, signal = frame_of(1, colours=("red", "green", "blue"))
    y = np.where(signal > 2, "yes", "no")
    plain = DecisionTreeClassifier(max_depth=5).fit(frame[NUMBERS].to_numpy(), y)
    model = on_table(imported(plain, tmp_path), frame[NUMBERS].assign(y=y), tmp_path).shown
    assert scored(model, frame, tmp_path)[0] == plain.predict(frame[NUMBERS].to_numpy()).tolist()

    dummies = pd.get_dummies(frame)
    tree = DecisionTreeClassifier(max_depth=6, random_state=0).fit(dummies, y == "yes")
    model = on_table(imported(tree, tmp_path), frame.assign(y=y), tmp_path).shown
    assert {"colour", "member"} <= {model.columns[at].name for at in model.used_columns}
    assert scored(model, frame, tmp_path)[0] == np.where(tree.predict(dummies), "yes", "no").tolist()


def test_predictions_stay_the_makers_until_a_recount(tmp_path):
    frame, signal = frame_of(2)
    tree = DecisionTreeRegressor(max_depth=2).fit(frame[NUMBERS], signal)
    project = on_table(imported(tree, tmp_path), frame.assign(y=signal + 0.5), tmp_path, "y")
    theirs = project.shown.tree.prediction
    assert sorted(theirs) == sorted(tree.tree_.value.ravel())
    assert prune(project.shown, 1).tree.predicted(1) == tree.tree_.value[1, 0, 0]
    for change in (
        settings.change_settings("Depth", max_depth=5),
        settings.choose_target_kind("y", False),
        lambda now: settings.set_table("Kind", with_kind(now.rows, "code", Kind.CATEGORY))(now),
    ):
        assert (change(project).project.shown.tree.prediction == theirs).all()
    split = Split(project.rows.position("count"), 2, 0, 0, (1.5,))
    edited = project.shown.with_shape(
        project.shown.tree.shape.with_split(1, split), project.shown.tree.stop, {}
    )
    assert edited.tree.prediction[5] == edited.train.mean[5] != theirs[5]
    recounted = recount_on_all(project.shown)
    np.testing.assert_allclose(recounted.tree.prediction, theirs + 0.5)
    ours = trees.grow()(project).project
    assert (ours.shown.data.roles == project.shown.data.roles).all() and ours.variants == project.variants
    assert [headline_scores(own)[1].caveat for own in ours.models] == ["", "perhaps seen by its maker"]


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ({"z": [1, 2], "y": ["a", "b"]}, "lacks 1 column that the tree needs: 'x'"),
        (
            {"x": [1, 2], "y": ["c", "d"]},
            "No column of table.csv suits the tree's target, which holds 'a', 'b'",
        ),
        ({"x": ["one", "two"], "y": ["a", "b"]}, "'x' must hold numbers"),
    ],
)
def test_a_table_that_does_not_suit_is_refused(table, said, tmp_path):
    model = imported(DecisionTreeClassifier().fit(pd.DataFrame({"x": [1, 2]}), ["a", "b"]), tmp_path)
    with pytest.raises(InputError, match=said):
        on_table(model, pd.DataFrame(table), tmp_path)


X, Y = np.arange(40.0).reshape(20, 2) % 7, np.arange(20) % 2


@pytest.mark.parametrize(
    ("estimator", "y", "said"),
    [
        (GradientBoostingClassifier(n_estimators=2), Y, r"\(GradientBoostingClassifier\).*as the target"),
        (HistGradientBoostingRegressor(max_iter=2), Y, "boosted.*predictions.*as the target"),
        (RandomForestClassifier(2), Y, r"\(RandomForestClassifier\)"),
        (LinearRegression(), Y, "LinearRegression, and no decision tree"),
        (GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1]}), Y, "best_estimator_"),
        (make_pipeline(PolynomialFeatures(), DecisionTreeClassifier()), Y, "PolynomialFeatures"),
        (make_pipeline(FunctionTransformer(np.exp), DecisionTreeClassifier()), Y, "exp.*neither trusts"),
        (make_pipeline(SimpleImputer(missing_values=0), DecisionTreeClassifier()), Y, "missing_values=0"),
        (DecisionTreeRegressor(), X, "several targets"),
        (DecisionTreeRegressor(), None, "not been fitted"),
    ],
)
def test_what_cannot_be_reproduced_is_refused_by_name(estimator, y, said, tmp_path):
    with pytest.raises(InputError, match=said):
        imported(estimator if y is None else estimator.fit(X, y), tmp_path)


class Marks:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("name", ["tree.pkl", "tree.skops", "tree.joblib", "tree.sav"])
def test_a_pickle_is_never_loaded(name, tmp_path):
    path, marks = tmp_path / name, Marks(tmp_path / "ran")
    joblib.dump(marks, path, compress=3) if name == "tree.joblib" else path.write_bytes(pickle.dumps(marks))
    with pytest.raises(InputError, match=r'skops\.io\.dump\(model, "model\.skops"\)'):
        read_model(path)
    assert is_model(path) and not marks.path.exists()


def test_a_missing_skops_is_named(tmp_path, monkeypatch):
    skops.io.dump(DecisionTreeClassifier().fit(X, Y), tmp_path / "tree.skops")
    monkeypatch.setitem(sys.modules, "skops.io", None)
    with pytest.raises(InputError, match="pip install skops"):
        read_model(tmp_path / "tree.skops")


def altered(folder, nodes=None, schema=None):
    """A skops file with a change to its array of nodes, or to the tree's part of its schema."""
    with (
        zipfile.ZipFile(BytesIO(skops.io.dumps(DecisionTreeClassifier().fit(X, Y)))) as source,
        zipfile.ZipFile(folder / "bad.skops", "w") as copy,
    ):
        for name in source.namelist():
            content = source.read(name)
            if name == "schema.json" and schema:
                schema((whole := json.loads(content))["content"]["content"]["tree_"])
                content = json.dumps(whole)
            elif nodes and name.endswith(".npy") and (array := np.load(BytesIO(content))).dtype.names:
                array[nodes[0]][nodes[1]] = nodes[2]
                np.save(written := BytesIO(), array)
                content = written.getvalue()
            copy.writestr(name, content)
    return folder / "bad.skops"


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"nodes": ("left_child", 0, 10**9)}, "do not form a tree"),
        ({"nodes": ("right_child", 0, 0)}, "do not form a tree"),
        ({"nodes": ("right_child", 0, 1)}, "do not form a tree"),
        ({"nodes": ("left_child", 0, -7)}, "do not form a tree"),
        ({"nodes": ("feature", 0, 99)}, "missing column"),
        ({"nodes": ("threshold", 0, np.nan)}, "not a number"),
        ({"nodes": ("n_node_samples", 0, -1)}, "negative"),
        ({"nodes": ("weighted_n_node_samples", 1, np.inf)}, "not a number"),
        ({"schema": lambda tree: tree["content"]["content"]["node_count"].update(content="-5")}, "of nodes"),
        (
            {"schema": lambda tree: tree["__reduce__"]["args"]["content"][2].update(content="999999")},
            "several",
        ),
        ({"schema": lambda tree: tree.update(__module__="os", __class__="getcwd")}, "os.getcwd"),
        ({"schema": lambda tree: tree.pop("content")}, "damaged"),
    ],
)
def test_a_damaged_file_gets_a_clear_error(change, said, tmp_path):
    with pytest.raises(InputError, match=said):
        read_model(altered(tmp_path, **change))
