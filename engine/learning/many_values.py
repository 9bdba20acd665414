"""The textbook learners favour categories with many values, so a tree says when one has won a split."""

import numpy as np

from engine.data.table import Kind
from engine.data.text import counted
from engine.learning.problem import Problem
from engine.notes import Note, Wording
from engine.settings import Algorithm, choice_name
from engine.tree.column_use import split_counts
from engine.tree.tree import Tree

_MANY = 30
# In a small table, fewer are many if each has only a few rows.
_SEVERAL, _FEW_ROWS_EACH = 10, 5
_MOST_NOTES = 3
_FIRST_ROWS = 2000
_MANY_VALUES = Wording(
    "many-values",
    "{column} has {values} values and won {splits}. {algorithm} can favour such a column by chance.",
    command="--algorithm auto allows for that.",
    window="The recommended learner allows for that.",
)


def many_values_notes(problem: Problem, tree: Tree) -> list[Note]:
    algorithm = problem.settings.algorithm
    if algorithm is Algorithm.AUTO or all(len(spec.labels) < _SEVERAL for spec in tree.columns):
        return []
    rows, notes = problem.rows(), []
    many = min(_MANY, max(_SEVERAL, len(rows) / _FEW_ROWS_EACH))
    splits = split_counts(tree)
    for position in sorted(tree.used_columns, key=lambda position: -splits[position]):
        column = problem.table.columns[position]
        if column.kind is Kind.CATEGORY and len(column.spec.labels) >= many:
            # The first rows mostly have every value already.
            for some in (rows[:_FIRST_ROWS], rows):
                values = column.values[some]
                count = np.count_nonzero(np.bincount(values[~np.isnan(values)].astype(np.intp)))
                if count == len(column.spec.labels):
                    break
            if count >= many:
                won, name = counted(int(splits[position]), "split"), choice_name(algorithm)
                notes.append(
                    _MANY_VALUES(column=column.name, values=f"{count:,}", splits=won, algorithm=name)
                )
    return notes[:_MOST_NOTES]
