"""The event and the user's measures, through edits, recounts and saving, judged by pandas."""

import zipfile
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from engine.analysis.node_measures import Listing, added_measures, listed_measures, node_measures
from engine.data.formulas.measures import Measure
from engine.editing.measuring import Total, simple_measure, with_measure
from engine.editing.recount import recount_on_file
from engine.editing.splitting import Below, best_split
from engine.errors import InputError
from engine.learning.problem import Role
from engine.project.operations import edits, trees
from engine.project.operations.measures import choose_event, typed_measure
from engine.project.operations.settings import change_settings
from engine.project.project import Project
from engine.project.sharing import without_rows
from engine.project.storage.archive import load_project, save_project
from engine.settings import Algorithm
from tests.engine.project.same import assert_same
from tests.support import grown, random_table, table_of


def mean(rows, weights):
    weights = weights[rows.notna()]
    return (rows * weights).sum() / weights.sum() if len(weights) else np.nan


def lost(frame, w):
    lent = (frame.amount.abs() * w).sum()
    return (frame.amount.abs() * w)[frame.y == "class 1"].sum() / lent if lent else np.nan


JUDGES = {
    "SUM(amount)": lambda frame, w: (frame.amount * w).sum(),
    "AVG(amount)": lambda frame, w: mean(frame.amount, w),
    "COUNT(colour)": lambda frame, w: w[frame.colour.notna()].sum(),
    "SUM(IF(y = 'class 1', ABS(amount), 0)) / SUM(ABS(amount))": lost,
    "SUM(branch LIKE 'north%')": lambda frame, w: w[frame.branch.str.startswith("North")].sum(),
}


def sample(seed):
    random, cells = np.random.default_rng(seed), random_table(seed, 240).cells.to_pydict()
    weights = np.where(random.random(240) < 0.05, np.nan, random.integers(0, 9, 240) / 2)
    return table_of(**cells, w=weights, branch=random.choice(["Northgate", "Northwood", "Southsea"], 240))


def measured(seed=0, **settings):
    table = sample(seed)
    model = grown(table, max_depth=3, holdout=0.3, ignore=("branch",), **settings)
    project = Project(table, model.settings, model)
    for place, formula in enumerate(JUDGES):
        project = typed_measure(f"m{place} = {formula}")(project).project
    return project


def assert_as_pandas(model):
    frame = model.data.table.cells.to_pandas()
    frame["weighs"] = frame.w.astype(float) if model.settings.weight else 1.0
    frame["amount"] = frame.amount.astype(float)
    nodes, figures = model.tree.nodes, node_measures(model)
    judges = dict(zip(added_measures(model), JUDGES.values(), strict=True))
    judges[figures["events"]] = lambda own, w: (own.y == model.event_name).sum()
    judges[figures["rate"]] = lambda own, w: mean(own.y == model.event_name, w)
    for role in (Role.TRAIN, Role.HOLDOUT) if model.holdout else (Role.TRAIN,):
        parts = [frame.iloc[model.rows_in(node, role)] for node in nodes]
        for measure, judge in judges.items():
            expected = [judge(own, own.weighs) for own in parts]
            assert_allclose(measure.values(model, nodes, role), expected, atol=1e-9, err_msg=measure.meaning)


@pytest.mark.parametrize(
    ("seed", "settings"), [(0, {}), (1, {"weight": "w"}), (2, {"weight": "w", "balance": True})]
)
def test_every_figure_equals_pandas_after_each_operation(seed, settings):
    project = measured(seed, **settings)
    assert_as_pandas(project.model)
    for operation in (
        lambda model: edits.prune(1),
        lambda model: edits.split(model.tree, 0, best_split(model, 0, 1), Below.KEEP),
        lambda model: edits.grow_level(0),
        lambda model: change_settings("Weigh", weight=None if settings else "w"),
        lambda model: edits.optimise(0),
        lambda model: choose_event("class 0"),
        lambda model: trees.grow(),
        lambda model: trees.seal(0.1),
        lambda model: trees.recount_on_all(),
    ):
        project = operation(project.model)(project).project
        assert_as_pandas(project.model)


def test_merged_leaves_pool_their_sums():
    model = grown(
        table_of(g=list("pqrs") * 2, y=list("abab") * 2, z=range(1, 9)),
        algorithm=Algorithm.ID3,
        ignore=("z",),
    )
    model = with_measure(model, Measure("z", "AVG(z)"))
    merged = edits.merge()(without_rows(Project(None, model=model))).project.model
    assert added_measures(merged)[0].values(merged, merged.tree.nodes).tolist() == [4.5, 4, 5]


def test_measures_and_the_event_are_no_edit():
    project = measured()
    changed = choose_event("CLASS 0")(typed_measure("m0=COUNT(*)")(project).project).project
    model = typed_measure("m1=")(changed).project.model
    assert model.tree is project.model.tree and not model.edited
    assert (model.event, changed.settings.event) == (0, "class 0")
    assert [each.name for each in model.measures] == ["m0", "m2", "m3", "m4"]
    assert added_measures(model)[0].value(model, 0) == model.train.rows[0]


@pytest.mark.parametrize("text", ["SUM(amount)", "=SUM(amount)", "SUM(y='class 1')"])
def test_a_measure_needs_a_name(text):
    with pytest.raises(InputError, match="NAME=FORMULA"):
        typed_measure(text)


def test_a_measure_never_hides_a_built_in_one():
    model = with_measure(measured().model, Measure("rate", "COUNT(*)"))
    assert node_measures(model)["rate"].value(model, 0) < 1 < node_measures(model)["rate_2"].value(model, 0)


@pytest.mark.parametrize("total", Total)
def test_simple_measures_of_events_alone_even_of_a_target_of_numbers(total):
    table = table_of(**{"Loan amount": [10.0, 20, None, 40, 80, 5, 6], "y": [1, 0, 1, 1, 0, 0, 0]})
    model = grown(table)
    model = with_measure(model, simple_measure(model, total, "Loan amount", events_only=True))
    assert added_measures(model)[0].value(model, 0) == {"sum": 50, "mean": 25, "count": 2}[total]


def test_the_event_is_the_rarer_of_two_and_a_recount_keeps_it(tmp_path):
    model = grown(table_of(x=range(5), y=list("abbbb")))
    (tmp_path / "later.csv").write_text("x,y\n0,a\n1,a\n2,a\n3,b\n")
    recounting = trees.set_recounted("later", recount_on_file(model, tmp_path / "later.csv"))
    recounted = recounting(Project(model.data.table, model.settings, model)).project
    assert model.event_name == recounted.model.event_name == recounted.settings.event == "a"
    assert "confidence" not in [each.key for each in listed_measures(model, Listing.RULES)]
    assert grown(random_table(0, classes=3)).event is grown(random_table(0, classes=0)).event is None


def test_measures_are_saved_and_a_copy_keeps_only_the_shown_totals(tmp_path):
    project, path = edits.prune(1)(measured(weight="w")).project, tmp_path / "p.treewright"
    save_project(project, path)
    assert_same(project.model, load_project(path).model)
    save_project(without_rows(project), path)
    model, copy = project.model, load_project(path).model
    for own, copied in zip(added_measures(model), added_measures(copy), strict=True):
        for role in (Role.TRAIN, Role.HOLDOUT):
            assert_allclose(
                copied.values(copy, copy.tree.nodes, role), own.values(model, model.tree.nodes, role)
            )
            assert not copy.measure_sums[role][own.label].sums[~copy.tree.is_current].any()
    with zipfile.ZipFile(path) as archive:
        assert not any(b"Southsea" in archive.read(name) for name in archive.namelist())
    with pytest.raises(InputError, match="needs the table's rows"):
        with_measure(copy, Measure("new", "COUNT(*)"))

    later = sample(5).cells.to_pandas()
    later.to_csv(tmp_path / "later.csv", index=False)
    assert_as_pandas(recount_on_file(copy, tmp_path / "later.csv"))
    later.drop(columns="branch").to_csv(tmp_path / "later.csv", index=False)
    lacking = recount_on_file(copy, tmp_path / "later.csv")
    assert [np.isnan(each.value(lacking, 0)) for each in added_measures(lacking)] == [False] * 4 + [True]


def test_a_saved_formula_that_cannot_be_read_is_damage(tmp_path):
    project, path = measured(), tmp_path / "p.treewright"
    first, *others = project.model.measures
    broken = replace(project.model, measures=(replace(first, formula="amount"), *others))
    save_project(replace(project, model=broken), path)
    with pytest.raises(InputError, match=r"damaged.*'m0'"):
        load_project(path)
