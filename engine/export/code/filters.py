"""One node's rule, to paste elsewhere: as words, a SQL WHERE or a pandas filter."""

from __future__ import annotations

import re
from functools import partial

from engine.data.table import Kind
from engine.data.text import date_text, exact_number
from engine.export.code.cleaning import Cleaning, Cleanings, bounds, cleanings
from engine.export.code.expressions import Expression
from engine.export.code.formulas import Formulas
from engine.export.code.python_formulas import pandas_text
from engine.export.code.sql.conditions import SqlConditions
from engine.export.code.sql.dialects import DEFAULT_DIALECT, dialect_named
from engine.learning.maker import stopping_rules
from engine.learning.model import Model
from engine.tree.conditions import Condition, Membership, Rule, rule_of
from engine.tree.words import rule_words

# A 32-bit number is its shortest decimal, which is its text.
_AS_DOUBLES = ".pipe(lambda x: x.astype(str) if 'float32' in str(x.dtype).lower() else x).astype(float)"


def rule_as(model: Model, node: int, form: str, dialect: str = DEFAULT_DIALECT) -> str:
    """`form` is "words", "sql" or "pandas". Code selects exactly the rows that reach the node."""
    rule = rule_of(model.tree, node)
    if form == "words":
        return rule_words(model.tree, rule, for_people=True)
    cleaning, stops = cleanings(model, rule), list(stopping_rules(model.maker, model.tree, node))
    if form == "pandas":
        checks = (f"assert {_selection(cleaning, own)}.empty, {words!r}\n" for own, words in stops)
        return "".join(checks) + _selection(cleaning, rule)
    sql = SqlConditions(dialect_named(dialect), cleaning)
    tests = [*(sql.condition(*test) for test in rule.items()), *sql.guards(stops)]
    return "WHERE " + ("\n  AND ".join(tests) or "1 = 1")


def _selection(cleaning: Cleanings, rule: Rule) -> str:
    formulas, read = Formulas(cleaning), partial(_read, cleaning)
    masks = [
        _mask(cleaning[at], condition)
        if at in cleaning
        else pandas_text(formulas.column(at).test(condition), cleaning.columns[at].name, read)
        for at, condition in rule.items()
    ]
    return "df[\n    " + "\n    & ".join(masks) + "\n]" if masks else "df"


def _mask(cleaning: Cleaning, condition: Condition) -> str:
    spec = cleaning.spec
    if isinstance(condition, Membership):
        value = f"df[{spec.name!r}].astype('string').fillna('').str.strip()"
        value += ".str.lower()" if cleaning.ignores_case else ""
        texts = cleaning.listed(condition)
        if not cleaning.ignores_case:
            texts += [text.capitalize() for text in texts if text in ("true", "false")]
        return f"{'~' if condition.negated else ''}{value}.isin({texts!r})"
    value, is_date = _value(cleaning), spec.kind is Kind.DATE
    if not condition.admits_values:
        return f"{value}.isna()" if condition.blank else f"{value}.isin([])"
    tests = [
        f"({value} {operator} {repr(date_text(cut)) if is_date else exact_number(cut)})"
        for operator, cut in bounds(condition)
    ]
    present = " & ".join(tests) or f"{value}.notna()"
    return f"({present} | {value}.isna())" if condition.blank else present


def _value(cleaning: Cleaning) -> str:
    """Of a column of numbers, dates or times."""
    spec = cleaning.spec
    value = f"df[{spec.name!r}]"
    # Any other cell that pandas cannot read is an error, and not a blank.
    if has_marks := len(cleaning.blanks) > 1:
        value += f".mask({value}.astype('string').str.strip().isin({cleaning.blanks!r}))"
    if spec.kind is Kind.DATE:
        value = f"pd.to_datetime({value}, format='ISO8601', utc=True)"
    elif spec.kind is Kind.TIME:
        lap = r"^(-?)(\d+:\d\d(\.\d+)?)$" if spec.minutes_first else r"^(-?)(\d+:\d\d\.\d+)$"
        value += f".astype('string').str.replace(r'{lap}', r'\\g<1>0:\\2', regex=True)"
        if not spec.minutes_first:
            value += r".str.replace(r'^(-?\d+:\d\d)$', r'\1:00', regex=True)"
        value = f"pd.to_timedelta({value}).dt.total_seconds().round(6)"
    elif cleaning.is_formatted or cleaning.spelled_numbers.keys() - {"false", "true"}:
        steps = (f".replace({old!r}, {new!r}, regex=True)" for old, new in _respellings(cleaning))
        value += "".join(steps) + _AS_DOUBLES
    elif cleaning.is_source and not cleaning.is_widened:
        value += _AS_DOUBLES
    elif has_marks:
        value = f"pd.to_numeric({value})"
    if spec.blank_numbers:
        value += f".replace({list(spec.blank_numbers)!r}, float('nan'))"
    return value


def _respellings(cleaning: Cleaning) -> list[tuple[str, str]]:
    """Patterns that make text such as "1.234,5 €" plain. They leave a stored number alone."""
    spec = cleaning.spec
    spelled = [(f"^ *{re.escape(text)} *$", str(number)) for text, number in cleaning.spelled_numbers.items()]
    signs = [(re.escape(old), new) for old, new in ((spec.unit, ""), *cleaning.signs) if old]
    # A mark for thousands that stands anywhere else, as in 1,5 or 0,125, stays.
    group = r"\." if spec.decimal == "," else ","
    marks = [(rf"(?<!^0)(?<!-0){group}(?=(\d\d{group})*\d{{3}}(?!\d))", "")]
    return [*spelled, *signs, *marks, *([(",", ".")] if spec.decimal == "," else [])]


def _read(cleanings: Cleanings, step: Expression) -> str:
    """What a formula takes from a column."""
    cleaning = cleanings[step.column]
    if step.operation == "meets":
        return f"({_mask(cleaning, step.detail)})"
    if step.operation == "cell":
        return f"df[{cleaning.spec.name!r}].astype('string').str.strip().astype(object)"
    if step.operation != "value":
        part = "day_of_week" if step.operation == "weekday" else step.operation
        return f"{_value(cleaning)}.dt.{part}.astype(float)"
    if cleaning.spec.kind is Kind.DATE:
        return f"({_value(cleaning)} - pd.Timestamp('1970-01-01', tz='UTC')).dt.total_seconds()"
    return _value(cleaning) + ("" if _AS_DOUBLES in _value(cleaning) else ".astype(float)")
