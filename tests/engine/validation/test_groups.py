from dataclasses import replace

import numpy as np
import pytest

from engine.analysis.certainty import Certainty
from engine.analysis.evaluation import evaluate, evaluate_sample
from engine.analysis.leaks import find_leaks
from engine.analysis.segments import Segments
from engine.data.reading import read_table
from engine.data.table import Column, Table
from engine.errors import InputError
from engine.learning.fit import grow_model
from engine.learning.forest.bagging import ForestPlan, grow_forest
from engine.learning.headline import headline_scores
from engine.learning.problem import Role, prepare
from engine.learning.resampling import narrowed
from engine.learning.samples import ScoredRows, read_scored_file
from engine.project.project import Project
from engine.project.sharing import without_rows
from engine.project.storage.archive import load_project, save_project
from engine.settings import Algorithm, Pruning, Settings
from engine.validation.assessment import Origin, RowSet
from engine.validation.splitter import Purpose
from tests.support import table_of

MEMORISING = {"algorithm": Algorithm.CART, "prune": Pruning.NONE}


def rows_of(table, rows):
    return Table(tuple(Column(column.spec, column.values[rows]) for column in table.columns))


def coins(rows, **more):
    random = np.random.default_rng(0)
    y = random.choice(["heads", "tails"], rows)
    return table_of(a=random.normal(size=rows), b=random.normal(size=rows), y=y, **more)


def categories(rows, columns, values):
    random = np.random.default_rng(1)
    cells = {f"c{at}": random.choice(list("pqrstuvw")[:values], rows) for at in range(columns)}
    return table_of(**cells, y=np.where(random.random(rows) < 0.2 + 0.5 * (cells["c0"] == "p"), "yes", "no"))


def divisions(problem):
    """Every way in which the problem's rows are parted, as pairs."""
    rows, splitter = problem.rows(), problem.splitter
    held, sealed = problem.rows(Role.HOLDOUT), problem.rows(Role.SEALED)
    inner = (
        *splitter.folds(rows),
        *splitter.halves(rows, 300),
        splitter.hold_out(rows, 1 / 3, Purpose.PRUNING),
        splitter.bootstrap(rows, Purpose.FOREST, 0),
    )
    return [(rows, held), (rows, sealed), (held, sealed), *((each.train, each.test) for each in inner)]


def assert_kept_together(problem, originals):
    for one, other in divisions(problem):
        assert len(one) and len(other)
        assert not set(originals[one]) & set(originals[other])


@pytest.mark.parametrize("times", [[2], [4], [1, 1, 1, 6], [1] * 99 + [2], [1] * 399 + [60], [30]])
def test_copies_stay_on_one_side_of_every_division(times):
    originals = np.random.default_rng(2).permutation(np.repeat(np.arange(400), np.resize(times, 400)))
    problem = prepare(rows_of(coins(400), originals), Settings("y", sealed=0.1))
    assert_kept_together(problem, originals)
    assert problem.notes[0].code == "copies"


def test_copies_are_found_under_new_row_numbers_and_an_ignored_column():
    originals = np.tile(np.arange(300), 2)
    added = table_of(row=np.arange(600), batch=np.repeat(["first", "second"], 300))
    table = Table((*rows_of(coins(300), originals).columns, *added.columns))
    assert_kept_together(prepare(table, Settings("y", ignore=("batch",), sealed=0.1)), originals)


@pytest.mark.parametrize(
    "shape", [(2000, 1, 3), (2000, 3, 3), (200, 3, 4), (1000, 4, 6), (1000, 10, 2), (500, 1, 8)]
)
def test_rows_that_repeat_by_chance_are_not_grouped(shape):
    assert prepare(categories(*shape), Settings("y")).groups is None


def test_a_table_of_categories_that_was_appended_to_itself_is_grouped_in_pairs():
    problem = prepare(rows_of(categories(500, 8, 2), np.tile(np.arange(500), 2)), Settings("y"))
    assert set(np.bincount(problem.groups.of(np.arange(1000)))) == {2}


def test_stray_copies_move_no_row_but_themselves():
    table = rows_of(coins(1000), np.append(np.arange(1000), np.arange(12)))
    apart, together = (prepare(table, Settings("y", holdout_group=group)).roles for group in ("", None))
    moved = np.flatnonzero(apart != together)
    assert len(moved) and moved.min() >= 1000


def test_german_credit_appended_to_itself_scores_as_new_rows_would(shared):
    table = read_table(shared / "data/german-credit.csv")
    doubled, target = rows_of(table, np.tile(np.arange(table.rows), 2)), table.columns[-1].name
    found = evaluate(grow_model(doubled, Settings(target, **MEMORISING)), RowSet.HOLDOUT)
    assert found.words == "holdout (500 rows in 250 groups)"
    assert found.outcomes.accuracy < 0.76


@pytest.mark.parametrize("is_used", [False, True])
@pytest.mark.parametrize(
    ("name", "identifier", "target"),
    [("emails.csv", "email", "arrears"), ("repeated-accounts.csv", "account_id", "y")],
)
def test_a_repeating_identifier_is_the_group_and_teaches_nothing(shared, name, identifier, target, is_used):
    table = read_table(shared / "faults/trees" / name)
    settings = Settings(target, use=(identifier,) if is_used else (), sealed=0.1, **MEMORISING)
    model = grow_model(table, settings)
    assert_kept_together(model.data, table[identifier].values)
    assert [note.value("column") for note in model.notes if note.code == "groups"] == [identifier]
    assert not find_leaks(model.data)
    forest = grow_forest(model.data, ForestPlan(15))
    for predictor, source in ((model, RowSet.HOLDOUT), (model, RowSet.CV), (forest, RowSet.CV)):
        accuracy = evaluate(predictor, source).estimates[0]
        assert accuracy.interval[0] < accuracy.baseline


def test_a_named_group_is_kept_together_and_not_split_on():
    shops = np.arange(600) % 12
    problem = prepare(coins(600, shop=shops), Settings("y", holdout_group="shop", sealed=0.1))
    assert_kept_together(problem, shops)
    assert [problem.table.columns[at].name for at in problem.features] == ["a", "b"]


def test_rows_without_an_identifier_and_guests_are_alone():
    accounts = np.concatenate([np.repeat(np.arange(1.0, 101), 3), np.zeros(300), np.full(100, np.nan)])
    groups = prepare(coins(700, customer_id=accounts), Settings("y")).groups
    assert np.bincount(np.bincount(groups.of(np.arange(700)))).tolist() == [0, 400, 0, 100]


def test_a_cluster_gets_the_same_folds_and_draws():
    problem = prepare(rows_of(coins(200), np.tile(np.arange(200), 3)), Settings("y"))
    rows, sent = problem.rows(), narrowed(problem, problem.rows())
    for own, theirs in zip(divisions(problem)[3:], divisions(sent)[3:], strict=True):
        assert np.array_equal(own[1], rows[theirs[1]])


def test_the_latest_rows_are_held_out_and_folds_run_forward():
    days = np.random.default_rng(3).integers(0, 60, 800).astype(float)
    days[:5] = np.nan
    model = grow_model(coins(800, day=days), Settings("y", holdout_time="day", sealed=0.1, folds=5))
    problem = model.data
    rows, held, sealed = (problem.rows(role) for role in (Role.TRAIN, Role.HOLDOUT, Role.SEALED))
    folds, pruning = problem.splitter.folds(rows), problem.splitter.hold_out(rows, 1 / 3, Purpose.PRUNING)
    for early, late in ((rows, held), (held, sealed), *((own.train, own.test) for own in (*folds, pruning))):
        assert days[early].max() < days[late].min()
    assert len(folds) == 5 and abs(len(held) - 200) < 15
    assert [note.code for note in problem.notes] == ["left-out-no-time", "latest-held-out"]
    assert evaluate(model, RowSet.HOLDOUT).words == f"holdout ({len(held)} rows, latest by day)"
    assert evaluate(model, RowSet.CV).words.endswith(f"({len(folds.tested)} rows, forward by day)")


def test_the_headline_counts_only_the_rows_that_forward_folds_test(tmp_path):
    settings = Settings("y", algorithm=Algorithm.CART, holdout_time="day")
    model = grow_model(coins(1200, day=np.arange(1200.0) // 10), settings)
    save_project(Project(model.data.table, settings, model), tmp_path / "p.treewright")
    for own in (model, load_project(tmp_path / "p.treewright", with_rows=False).model):
        training, _, validated = headline_scores(own)
        assert (training.rows, validated.rows) == (900, 450)


def test_a_named_group_goes_whole_by_its_latest_row_and_a_guessed_one_does_not():
    people = np.repeat(np.arange(100), 4)
    days = people + np.tile([0, 10, 20, 30], 100)
    table, settings = coins(400, customer_id=people, day=days), Settings("y", holdout_time="day")
    guessed, named = prepare(table, settings), prepare(table, replace(settings, holdout_group="customer_id"))
    assert days[guessed.rows()].max() < days[guessed.rows(Role.HOLDOUT)].min()
    assert guessed.notes[0].code == "groups-overruled"
    assert (
        set(people[named.rows(Role.HOLDOUT)])
        == set(range(75, 100))
        == set(people) - set(people[named.rows()])
    )


def test_a_condition_gives_the_holdout_exactly_and_its_copies_do_not_train():
    part = table_of(part=["test"] * 100 + ["train"] * 300)
    table = Table((*rows_of(coins(350), np.arange(400) % 350).columns, *part.columns))
    model = grow_model(table, Settings("y", holdout_where=("part = test",)))
    assert model.data.rows(Role.HOLDOUT).tolist() == list(range(100))
    assert model.data.rows().tolist() == list(range(100, 350))
    assert model.data.features == (0, 1)
    assert [note.text for note in model.data.notes] == [
        "Left out 50 rows with a copy, or a row of the same group, in the holdout."
    ]
    assert evaluate(model, RowSet.HOLDOUT).words == "holdout (100 rows, where part = test)"


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"holdout_group": "y"}, "both the target"),
        ({"holdout_group": "nope"}, "no column 'nope'"),
        ({"holdout_group": "site"}, "too few groups"),
        ({"holdout_time": "site"}, "is a category"),
        ({"holdout_time": "year"}, "too few different values"),
        ({"holdout_where": ("a > 99",)}, "No usable row meets"),
        ({"holdout_where": ("a < 99",)}, "none is left to train on"),
    ],
)
def test_a_holdout_that_cannot_be_made_is_refused_with_the_cause(asked, cause):
    table = coins(100, site=["north", "south"] * 50, year=[2023, 2024] * 50)
    with pytest.raises(InputError, match=cause):
        prepare(table, Settings("y", **asked))


def people(random, count, has_classes, are_copies):
    """Each has from 1 to 12 rows, and a bent of their own that no column shows."""
    who = np.repeat(np.arange(count), random.integers(1, 13, count))
    a, b, bent = random.normal(size=(3, count))[:, who]
    noise = np.zeros((2, 1)) if are_copies else 0.3 * random.normal(size=(2, len(who)))
    y = a + bent + noise[0]
    named = {} if are_copies else {"customer_id": who}
    return table_of(a=a + noise[1], b=b, y=np.where(y > 0.5, "yes", "no") if has_classes else y, **named)


def coverage(trials, count, has_classes, are_copies, **settings):
    """By metric, the share of the trials in which the holdout's interval holds the score on new people."""
    random, held = np.random.default_rng(4), []
    new = people(random, 6000, has_classes, are_copies)
    fresh = ScoredRows(Origin(RowSet.FILE, ""), new, np.arange(new.rows, dtype=np.int32))
    for _ in range(trials):
        model = grow_model(people(random, count, has_classes, are_copies), Settings("y", **settings))
        pairs = zip(
            evaluate(model, RowSet.HOLDOUT).estimates, evaluate_sample(model, fresh).estimates, strict=True
        )
        held.append(
            {
                own.metric.key: own.interval[0] <= true.value <= own.interval[1]
                for own, true in pairs
                if own.interval
            }
        )
    return {key: float(np.mean([each.get(key, False) for each in held])) for key in held[0]}


@pytest.mark.parametrize(("has_classes", "are_copies"), [(True, True), (True, False), (False, False)])
def test_the_holdouts_interval_covers_the_score_on_new_rows_nine_times_in_ten(has_classes, are_copies):
    covered = coverage(80, 200, has_classes, are_copies, max_depth=5, **MEMORISING)
    assert len(covered) >= 3 and min(covered.values()) >= 0.9, covered


def written(table, path, as_emails=False):
    cells = table.cells.to_pandas()
    if as_emails:
        cells["email"] = [f"{path.stem}{who}@example.org" for who in cells.pop("customer_id")]
    cells.to_csv(path, index=False)
    return path


@pytest.mark.parametrize(
    ("has_classes", "repeats"), [(True, "copies"), (True, "emails"), (True, "ids"), (False, "ids")]
)
def test_another_files_interval_covers_the_score_on_new_rows_nine_times_in_ten(
    tmp_path, has_classes, repeats
):
    random = np.random.default_rng(4)

    def file_of(count, name):
        table = people(random, count, has_classes, repeats == "copies")
        return written(table, tmp_path / f"{name}.csv", repeats == "emails")

    def estimates(count):
        return evaluate_sample(model, read_scored_file(model, file_of(count, "new"))).estimates

    model = grow_model(read_table(file_of(300, "old")), Settings("y", max_depth=3, **MEMORISING))
    truth = estimates(20_000)
    held = [
        [
            own.interval[0] <= true.value <= own.interval[1]
            for own, true in zip(estimates(80), truth, strict=True)
            if own.interval
        ]
        for _ in range(150)
    ]
    covered = np.mean(held, axis=0)
    assert len(covered) >= 3 and covered.min() >= 0.9 and covered.mean() < 0.99, covered


@pytest.mark.parametrize("has_rows", [True, False])
def test_a_named_group_counts_in_a_file_and_its_segments_or_is_missed_in_a_note(tmp_path, has_rows):
    def shops(prefix):
        random = np.random.default_rng(0)
        shop, a = random.integers(0, 30, 400), random.normal(size=400)
        y = np.where(a + random.normal(size=400) > 0, "yes", "no")
        return table_of(shop=[f"{prefix} {each}" for each in shop], a=a, w=random.integers(1, 5, 400), y=y)

    settings = Settings("y", holdout_group="shop", weight="w", max_depth=2, **MEMORISING)
    project = Project(None, model=grow_model(shops("old"), settings))
    model = (project if has_rows else without_rows(project)).model
    sample = read_scored_file(model, written(shops("new"), path := tmp_path / "new.csv"))
    assert [note.code for note in sample.origin.notes] == ["counts-groups"]
    segments = replace(Segments.of(model), source=sample)
    cells = shops("new").cells.to_pandas()
    sums = cells.groupby([segments.row_ranks, "shop"], observed=True).w.sum()
    kish = sums.groupby(level=0).agg(lambda own: own.sum() ** 2 / (own**2).sum())
    assert Certainty(segments).rows == pytest.approx(kish.to_numpy())
    cells.drop(columns="shop").to_csv(path, index=False)
    assert [note.code for note in read_scored_file(model, path).origin.notes] == ["ungrouped-file"]


@pytest.mark.parametrize("blank", [False, True])
@pytest.mark.parametrize("copies", [0, 1, 300])
def test_copies_are_found_beyond_a_long_start_without_repeats(copies, blank):
    random = np.random.default_rng(copies)
    x, y = random.normal(size=(2, 1000))
    x[900] = np.nan if blank else x[900]
    rows = np.concatenate([np.arange(1000), 900 - np.arange(copies)])
    groups = prepare(table_of(x=x[rows], y=y[rows]), Settings("y")).groups
    assert groups.ids.tolist() == rows.tolist() if copies else groups is None
