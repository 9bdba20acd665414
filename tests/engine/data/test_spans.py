"""Interval arithmetic is judged by working random formulas out for every row of each box."""

import itertools
import re

import numpy as np
import pytest

from engine.data.formulas.evaluation import Evaluator
from engine.data.formulas.spans import SpanEvaluator, Spans, UnboundedError
from engine.data.formulas.terms import parsed
from engine.data.table import Column, ColumnSpec, Kind, Table
from engine.data.text import DAY

SPECS = (
    ColumnSpec("a", Kind.NUMBER),
    ColumnSpec("b", Kind.NUMBER),
    ColumnSpec("day", Kind.DATE),
    ColumnSpec("kind", Kind.CATEGORY, ("north", "south")),
)
# N is a number, C a condition, D a date and T a text. The first list of each has no further parts.
GRAMMAR = {
    "N": (
        ["a", "b", "a", "b", "0", "2", "0.5", "1e308"],
        "(N + N)|(N - N)|(N * N)|(N / N)|(N / N)|(- N)|ABS( N )|LN( N )|ROUND( N )|ROUND( N , -1)"
        "|ROUND( N , b)|IF( C , N , N )|IF( N , N )|CASE WHEN C THEN N WHEN C THEN NULL ELSE N END"
        "|COALESCE( N , N , N )|LEAST( N , N , N )|GREATEST( N , N )"
        "|YEAR( D )|MONTH( D )|HOUR( D )|DAYS_BETWEEN( D , D )|( C )",
    ),
    "C": (
        ["a", "kind = 'north'", "day < '2024-01-01'"],
        "(N < N)|(N >= N)|(N = N)|(N <> N)|(N IN (1, N , 3))|(N BETWEEN N AND N)|(N IS NULL)"
        "|(C AND C)|(C OR C)|(NOT C)|(T LIKE 'n%')|(T = T)"
        "|(WEEKDAY( D ) IN ('Monday', 'Sunday'))|(WEEKDAY( D ) > 'Friday')",
    ),
    "D": (["day"], "IF( C , D , '2024-02-29')|LEAST( D , '2024-01-02')"),
    "T": (["kind"], "IF( C , T , 'west')|LEFT( T , 1)|COALESCE( T , 'none')"),
}


def random_formula(random, kind, depth):
    plain, forms = GRAMMAR[kind]
    form = random.choice(forms.split("|") if depth else plain)
    return re.sub(r"\b[NCDT]\b", lambda part: random_formula(random, part[0], random.integers(depth)), form)


def random_box(random):
    """The values of each column."""
    a, b = (np.arange(random.integers(1, 6)) + random.integers(-4, 4.0) + 0.0 for _ in range(2))
    day = (19_715 + random.integers(70)) * DAY + np.arange(12) * random.choice([0, 1800, 7e3, 5e4, 5e5, 4e6])
    return [
        each if random.random() < 0.9 else np.full(1, np.nan)
        for each in (a / 2, b, day, [random.integers(2)])
    ]


@pytest.mark.parametrize("seed", range(4))
def test_spans_cover_all_that_a_formula_gives_and_are_exact_for_single_rows(seed):
    random, bounded = np.random.default_rng(seed), 0
    for _ in range(120):
        term = parsed(random_formula(random, random.choice(list("NNCT")), 4))
        boxes = [random_box(random) for _ in range(6)]
        boxes.append([each[:1] for each in boxes[0]])
        ends = np.array([[(each[0], each[-1]) for each in box] for box in boxes], float)
        given = {spec.name: Spans(spec, np.arange(7), *ends[:, at].T) for at, spec in enumerate(SPECS)}
        try:
            spans = SpanEvaluator(list(given), given, 7).spans(term)
        except UnboundedError:
            continue
        bounded += 1
        for at, box in enumerate(boxes):
            rows = np.array(list(itertools.product(*box)), float).T.copy()
            made, own = (
                Evaluator(Table(tuple(map(Column, SPECS, rows)))).column(term),
                spans.at(spans.box == at),
            )
            assert made.spec.labels == spans.spec.labels, term.sql
            values = np.unique(made.values)[:, None]
            is_covered = ((own.low <= values) & (values <= own.high)) | (np.isnan(own.low) & np.isnan(values))
            assert is_covered.any(axis=1).all(), term.sql
        assert "1e308" in term.sql or np.array_equal(np.unique([own.low, own.high]), values[0], True), (
            term.sql
        )
    assert bounded > 90
