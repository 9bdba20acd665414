"""Conditions in plain words. The results are plain text, never markup.

Labels and sentences are for the eye. `most` shortens their lists, and `longest` their values, so a text was
shortened if it differs from the one without those. A number or a column's name is never cut.
Exported rules have a grammar of their own, in `rule_words` and `branch_words`. There a 0/1 column keeps its
cut, which holds for any number that a program meets, unless they are `for_people`.
"""

import math
import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from os.path import commonprefix
from typing import NamedTuple

from engine.arrays import Ints
from engine.data.table import ColumnSpec, Kind
from engine.data.text import cut_short, value_text, with_unit
from engine.tree.conditions import (
    Condition,
    Interval,
    Membership,
    Rule,
    all_rules,
    branch_condition,
    rule_of,
    split_above,
)
from engine.tree.cuts import written
from engine.tree.split import Split
from engine.tree.tree import Tree

# What would read as part of the rule around it: a list's joints, and the words for blanks and for the rest.
_READS_AS_RULE = re.compile(
    r""",|\s(?i:or|nor|and)\s|^(or|and|not|neither|none of)\s|\s(or|and)$|^["(]"""
    r"|^(or|and|blank|present|anything|\d+ more)$"
)
_SIGN_WORDS = {">": "above", "≥": "from", "<": "below", "≤": "up to"}


class _Limits(NamedTuple):
    """How many values a list names, and how many characters a value has. None is no limit."""

    most: int | None = None
    longest: int | None = None


@lru_cache(maxsize=2**14)
def list_item(text: str) -> str:
    """A value as a rule names it: in double quotes, with its own doubled, where it could be misread."""
    return '"' + text.replace('"', '""') + '"' if _READS_AS_RULE.search(text) else text


def _flag_values(spec: ColumnSpec, interval: Interval) -> list[float]:
    """Which of 0 and 1 pass, for a column that has no other values."""
    return [value for value in (0.0, 1.0) if spec.is_flag and interval.low < value <= interval.high]


def _is_said_as_flag(spec: ColumnSpec, interval: Interval, for_people: bool) -> bool:
    return (for_people or bool(spec.display.labels)) and len(_flag_values(spec, interval)) == 1


def beyond_flag(spec: ColumnSpec, condition: Condition, for_people: bool) -> str:
    """Where a rule says "is 1", all the numbers that pass in new data: "any owner above 0"."""
    if not isinstance(condition, Interval) or not _is_said_as_flag(spec, condition, for_people):
        return ""
    bounds = (f"{_SIGN_WORDS[sign]} {value_text(spec, value)}" for sign, value in _bounds(spec, condition))
    return f"any {list_item(spec.heading)} {' and '.join(bounds)}"


def _bounds(spec: ColumnSpec, interval: Interval) -> list[tuple[str, float]]:
    ends = ((interval.low, 1), (interval.high, 0))
    cuts = ((written(spec, cut), side) for cut, side in ends if math.isfinite(cut))
    return [(cut.signs[side], cut.value) for cut, side in cuts]


def _interval_words(
    spec: ColumnSpec, interval: Interval, name_blank: bool, text: Callable[[float], str], for_people: bool
) -> str:
    if not interval.admits_values:
        return "is blank" if interval.blank else "has no possible value"
    blank = " or blank" if interval.blank and name_blank else ""
    if _is_said_as_flag(spec, interval, for_people):
        return f"is {list_item(spec.shown(value_text(spec, *_flag_values(spec, interval))))}{blank}"
    bounds = [f"{sign} {text(value)}" for sign, value in _bounds(spec, interval)]
    if not bounds:
        return "is anything" if interval.blank else "is present"
    return " and ".join(bounds) + blank


def _exact_interval(spec: ColumnSpec, interval: Interval, name_blank: bool, for_people: bool = False) -> str:
    return _interval_words(spec, interval, name_blank, partial(value_text, spec), for_people)


def _exact_list(spec: ColumnSpec, codes: Sequence[int]) -> str:
    return ", ".join(list_item(spec.shown_labels[code]) for code in codes)


def _exact_membership(spec: ColumnSpec, membership: Membership) -> str:
    barred = len(membership.codes)
    admitted = len(spec.labels) - barred
    # A shared copy lacks the labels that no split names, so it can only say which are barred.
    if membership.negated and (spec.has_unlisted or not barred or not admitted or admitted > max(barred, 3)):
        if not barred:
            return "is anything" if membership.blank else "is present"
        blank = "" if not spec.has_blanks else ", or is blank" if membership.blank else " and not blank"
        return f"is not {_exact_list(spec, membership.named)}{blank}"
    codes = membership.admitted(spec)
    if not codes:
        return "is blank" if membership.blank else "has no possible value"
    return f"is {_exact_list(spec, codes)}" + (" or blank" if membership.blank and spec.has_blanks else "")


def condition_words(spec: ColumnSpec, condition: Condition, for_people: bool = False) -> str:
    """Such as "Age > 6 or blank".

    It is true for every row of the table, and is silent on blanks and values that the table never had.
    """
    if isinstance(condition, Interval):
        return f"{spec.heading} {_exact_interval(spec, condition, spec.has_blanks, for_people)}"
    return f"{spec.heading} {_exact_membership(spec, condition)}"


def condition_writer(tree: Tree, for_people: bool = False) -> Callable[[int, Condition], str]:
    """`condition_words` by a column's position. Rules share conditions, and each is put in words once."""
    return cache(lambda column, condition: condition_words(tree.columns[column], condition, for_people))


def rule_words(tree: Tree, rule: Rule, for_people: bool = False) -> str:
    return rule_writer(tree, for_people)(rule)


def rule_writer(tree: Tree, for_people: bool = False) -> Callable[[Rule], str]:
    """`rule_words` for many rules."""
    words = condition_writer(tree, for_people)

    def write(rule: Rule) -> str:
        parts = [words(column, condition) for column, condition in rule.items()]
        if len(parts) > 1:
            parts = [f"({part})" if part.endswith(("or blank", "or is blank")) else part for part in parts]
        return " and ".join(parts) or "all rows"

    return write


def branch_words(spec: ColumnSpec, split: Split, branch: int, path: Condition | None = None) -> str:
    """One branch, such as "Pclass is 1st, 2nd". `path` is what the way there demands of the same column."""
    condition = branch_condition(split, branch, spec, path)
    if isinstance(condition, Interval):
        return f"{spec.heading} {_exact_interval(spec, condition, split.saw_blanks)}"
    codes = _branch_codes(spec, split, branch, path or condition)
    blank = " or blank" if condition.blank and split.saw_blanks else ""
    return f"{spec.heading} is {_unlisted_words(spec, codes, condition) or _exact_list(spec, codes) + blank}"


def _branch_codes(spec: ColumnSpec, split: Split, branch: int, path: Condition) -> Sequence[int]:
    assert isinstance(path, Membership)
    return sorted(split.groups[branch]) if spec.kind is Kind.CATEGORY else path.admitted(spec)


def _unlisted_words(spec: ColumnSpec, codes: Sequence[int], condition: Condition) -> str:
    """For a branch with no values, or with all."""
    if not codes:
        return "blank" if condition.blank else "(other)"
    return "present" if len(codes) == len(spec.labels) > 1 and not spec.has_unlisted else ""


def _item(spec: ColumnSpec, code: int, longest: int | None) -> str:
    text = spec.shown_labels[code]
    if longest is not None and len(text) > longest + 1:
        # Values that all start with the same words would be shortened to the same text.
        shared = commonprefix(spec.shown_labels).rfind(" ") + 1  # noqa: RUF071 (no paths)
        is_alike = 2 * shared > longest and len(spec.labels) > 1
        mark, rest = ("…", text[shared:]) if is_alike and text[shared:] else ("", text)
        short = cut_short(rest, longest) if len(rest) > longest + 1 else rest
        text = mark + (rest if short == "…" else short)
    return list_item(text)


def _items(spec: ColumnSpec, codes: Sequence[int], limits: _Limits) -> list[str]:
    """The last of them counts those that are left out."""
    named = codes if _is_whole(codes, limits) else codes[: limits.most]
    rest = [f"{len(codes) - len(named):,} more"] if len(named) < len(codes) else []
    return [*(_item(spec, code, limits.longest) for code in named), *rest]


def _is_whole(codes: Sequence[int], limits: _Limits) -> bool:
    return limits.most is None or len(codes) <= limits.most + 1


def _one_of(spec: ColumnSpec, codes: Sequence[int], or_blank: bool, limits: _Limits) -> str:
    items = _items(spec, codes, limits)
    if spec.kind is Kind.ORDERED and not _is_whole(codes, limits) and codes[-1] - codes[0] < len(codes):
        items = [" up to ".join(_item(spec, code, limits.longest) for code in (codes[0], codes[-1]))]
    *firsts, last = [*items, "blank"] if or_blank else items
    return f"{', '.join(firsts)} or {last}" if firsts else last


def _none_of(spec: ColumnSpec, codes: Sequence[int], blank: bool | None, limits: _Limits) -> str:
    """`blank` is whether blanks pass, or None where they are not worth naming."""
    *firsts, last = _items(spec, codes, limits) + (["blank"] if blank is False else [])
    if len(firsts) > 1:
        words = f"none of {', '.join(firsts)} or {last}"
    else:
        words = f"neither {firsts[0]} nor {last}" if firsts else f"not {last}"
    return f"{words}, or is blank" if blank else words


def _choice(
    spec: ColumnSpec, taken: Sequence[int], others: Sequence[int], blank: bool | None, limits: _Limits
) -> str:
    """The values that are taken, or else the `others` if all of those can be named, and in less room."""
    if 0 < len(others) < len(taken) and _is_whole(others, limits):
        whole = _Limits()
        if len(_none_of(spec, others, blank, whole)) < len(_one_of(spec, taken, bool(blank), whole)):
            return _none_of(spec, others, blank, limits)
    return _one_of(spec, taken, bool(blank), limits)


def _rest_of_scale(spec: ColumnSpec, taken: Sequence[int]) -> list[int]:
    """Nothing for a short run, which shows the order better than its complement would."""
    is_short = len(taken) < 4 or spec.has_unlisted
    return [] if is_short else sorted(set(range(len(spec.labels))).difference(taken))


def _in_order(codes: Sequence[int], largest_first: Sequence[int]) -> list[int]:
    wanted = set(codes)
    ranked = [code for code in largest_first if code in wanted]
    return ranked + sorted(wanted.difference(ranked))


def _membership_sentence(tree: Tree, spec: ColumnSpec, membership: Membership, limits: _Limits) -> str:
    taken, blank = membership.admitted(spec), membership.blank if spec.has_blanks else None
    if not membership.codes or not (taken or spec.has_unlisted):
        return _exact_membership(spec, membership)
    if spec.kind is Kind.ORDERED:
        return f"is {_choice(spec, taken, _rest_of_scale(spec, taken), blank, limits)}"
    order = tree.largest_first(membership.node) if len(spec.labels) > 2 or len(taken) > 1 else []
    if not spec.has_unlisted and 2 * len(taken) <= len(spec.labels):
        return f"is {_one_of(spec, _in_order(taken, order), bool(blank), limits)}"
    others = _in_order(list(set(range(len(spec.labels))).difference(taken)), order)
    # A shared copy lacks the labels that no split names, so it can only say what the splits say.
    if spec.has_unlisted and membership.negated:
        return f"is {_none_of(spec, others, blank, limits)}"
    return f"is {_choice(spec, _in_order(taken, order), () if spec.has_unlisted else others, blank, limits)}"


def _interval_sentence(spec: ColumnSpec, interval: Interval, name_blank: bool) -> str:
    return _interval_words(spec, interval, name_blank, partial(with_unit, spec), True)


def rule_sentence(tree: Tree, rule: Rule, most: int | None = None) -> str:
    """Such as "(job is a, b or c) and age > 30"."""
    return " and ".join(rule_clauses(tree, rule, most)) or "all rows"


def rule_clauses(tree: Tree, rule: Rule, most: int | None = None) -> list[str]:
    """The parts of `rule_sentence`, one for each column."""
    return [_clause(tree, column, condition, most, len(rule) > 1) for column, condition in rule.items()]


def all_sentences(tree: Tree, most: int | None = None) -> dict[int, str]:
    """Every current node's `rule_sentence`. A node differs from its parent in one clause."""
    sentences, clauses = {}, {0: dict[int, str]()}
    for node, rule in all_rules(tree):
        if node:
            parent = int(tree.shape.parent[node])
            column = int(tree.shape.column[parent])
            clauses[node] = {**clauses[parent], column: _clause(tree, column, rule[column], most, True)}
        is_joined = len(rule) > 1
        sentences[node] = (
            " and ".join(clauses[node].values()) if is_joined else rule_sentence(tree, rule, most)
        )
    return sentences


def _clause(tree: Tree, column: int, condition: Condition, most: int | None, is_joined: bool) -> str:
    spec = tree.columns[column]
    if isinstance(condition, Interval):
        words = _interval_sentence(spec, condition, spec.has_blanks)
    else:
        words = _membership_sentence(tree, spec, condition, _Limits(most))
    clause = f"{spec.shown_name} {words}"
    return f"({clause})" if " or " in words and is_joined else clause


def branch_label(
    spec: ColumnSpec, split: Split, branch: int, most: int | None = None, rows: Ints | None = None
) -> str:
    """Such as "≤ 6" or "1st or 2nd", for a split that is in no tree. `rows` counts each label's."""
    order = [] if rows is None or not split.groups else (-rows).argsort(kind="stable").tolist()
    return _label(spec, split, branch, _Limits(most), None, order)


def _label(
    spec: ColumnSpec,
    split: Split,
    branch: int,
    limits: _Limits,
    path: Condition | None = None,
    largest_first: Sequence[int] = (),
    names_all: bool = False,
) -> str:
    """`names_all` says that the split names every value that can reach it."""
    condition = branch_condition(split, branch, spec, path)
    if isinstance(condition, Interval):
        words = _interval_sentence(spec, condition, split.saw_blanks)
        # A bare 1 on a branch could be taken for a count.
        return words if words[:4] in ("is 0", "is 1") else words.removeprefix("is ")
    codes = _branch_codes(spec, split, branch, path or condition)
    if words := _unlisted_words(spec, codes, condition):
        return words
    others: list[int] = []
    if spec.kind is Kind.ORDERED:
        others = _rest_of_scale(spec, codes)
    elif len(codes) > 1 and (names_all or branch == split.unseen):
        others = [code for at, group in enumerate(split.groups) if at != branch for code in group]
    taken, others = (_in_order(each, largest_first) for each in (codes, others))
    return _choice(spec, taken, others, condition.blank if split.saw_blanks else None, limits)


def edge_label(
    tree: Tree, node: int, most: int | None = None, rule: Rule | None = None, longest: int | None = None
) -> str:
    """The label of the branch that leads to a node. Pass the node's rule if it is at hand."""
    split, branch = split_above(tree, node)
    spec, parent, limits = tree.columns[split.column], int(tree.shape.parent[node]), _Limits(most, longest)
    if spec.kind is Kind.ORDERED:
        return _label(spec, split, branch, limits, (rule or rule_of(tree, node, split.column))[split.column])
    if spec.kind is not Kind.CATEGORY or len(split.groups[branch]) < 2:
        return _label(spec, split, branch, limits)
    order = tree.largest_first(parent)
    names_all = 2 * len(split.groups[branch]) > len(order) and _names_all(tree, parent, spec, order)
    return _label(spec, split, branch, limits, None, order, names_all)


def _names_all(tree: Tree, node: int, spec: ColumnSpec, named: Sequence[int]) -> bool:
    """Whether the node's split names every value of the table that the way there lets through."""
    column = int(tree.shape.column[node])
    way = rule_of(tree, node, column).get(column, Membership(frozenset(), True, True))
    assert isinstance(way, Membership)
    if way.negated:
        return not spec.has_unlisted and len(way.codes.union(named)) == len(spec.labels)
    return way.codes.issubset(named)


def with_column_name(spec: ColumnSpec, label: str) -> str:
    """A branch's label as a sentence: "Age ≤ 6", "Sex is female"."""
    has_verb = not spec.kind.has_labels and label.startswith(("≤ ", "> ", "< ", "≥ ", "is "))
    return f"{spec.shown_name} {label}" if has_verb else f"{spec.shown_name} is {label}"


def edge_words(tree: Tree, node: int, most: int | None = None, rule: Rule | None = None) -> str:
    if node == 0:
        return "all rows"
    spec = tree.columns[tree.shape.column[tree.shape.parent[node]]]
    return with_column_name(spec, edge_label(tree, node, most, rule))
