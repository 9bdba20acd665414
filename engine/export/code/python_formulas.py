"""Expressions in Python: as functions of the exported module, and as pandas for a copied rule."""

from __future__ import annotations

from collections.abc import Callable

from engine.data.text import quoted
from engine.errors import InputError
from engine.export.code.cleaning import Cleanings
from engine.export.code.expressions import (
    ARITHMETIC,
    BLANK,
    MOST_SPELLED_OUT,
    Expression,
    like_pattern,
    spelled,
)

# A blank is NaN, which is unequal to itself.
_SHARED = {sign: f"({{0}} {sign} {{1}})" for sign in (*ARITHMETIC, "<", "<=", ">", ">=")} | {
    "=": "({0} == {1})",
    "abs": "abs({0})",
    "floor": "({0} // 1)",
}
# These serve one value and an array alike.
_IN_MODULE = _SHARED | {
    "value": "{0}",
    "cell": "{0}",
    "year": "_each(lambda day: _calendar(day).year, {0} // 86400)",
    "month": "_each(lambda day: _calendar(day).month, {0} // 86400)",
    "hour": "{0} % 86400 // 3600",
    "weekday": "({0} // 86400 + 3) % 7",
    "<>": "({0} != {1}) & ({0} == {0}) & ({1} == {1})",
    "blank": "{0} != {0}",
    "present": "{0} == {0}",
    "nonzero": "_choose({0} != 0, {0}, math.nan)",
    "finite": "_choose(abs({0}) < math.inf, {0}, math.nan)",
    "ln": "_each(math.log, {0})",
    "ten to": "_each(lambda power: float(f'1e{{power:.0f}}'), {0})",
    "numeral": "_each(_numeral, {0})",
    "lower": "_each(str.lower, {0}, object)",
    "left": "_each(lambda text: text[:{detail}], {0}, object)",
    "in": "_each(lambda value: value in {detail}, {0}, bool)",
    "not in": "_each(lambda value: value not in {detail}, {0}, bool)",
    "like": "_each(lambda text: bool(re.fullmatch({detail}, text)), {0}, bool)",
    "unlike": "_each(lambda text: not re.fullmatch({detail}, text), {0}, bool)",
}
_IN_PANDAS = _SHARED | {
    "<>": "(({0} != {1}) & pd.notna({0}) & pd.notna({1}))",
    "blank": "{0}.isna()",
    "present": "{0}.notna()",
    "nonzero": "{0}.replace(0, float('nan'))",
    "finite": "{0}.where(lambda x: abs(x) < float('inf'))",
    "ln": "{0}.transform('log')",
    "ten to": "(10.0 ** {0})",
    "numeral": "pd.to_numeric({0}, errors='coerce').astype(float)",
    "lower": "{0}.str.lower()",
    "left": "{0}.str[:{detail}]",
    "in": "{0}.isin({detail})",
    "not in": "(~{0}.isin({detail}) & {0}.notna())",
    "like": "{0}.str.fullmatch({detail}, na=False)",
    "unlike": "(~{0}.str.fullmatch({detail}, na=True))",
}


def _detail(expression: Expression) -> str:
    if expression.operation in ("like", "unlike"):
        return repr("(?s)" + like_pattern(expression.detail))
    if expression.operation in ("in", "not in"):
        return f"{{{', '.join(map(repr, expression.detail))}}}"
    return repr(expression.detail)


def _joined(operation: str, parts: list[str]) -> str:
    return f"({(' & ' if operation == 'and' else ' | ').join(parts)})" if parts else str(operation == "and")


def function_lines(value: Expression, cleanings: Cleanings) -> list[str]:
    """The body of a function of `get`, which gives a column's cleaned values. A line for each step."""
    names: dict[str, str] = {}

    def spell(expression: Expression, parts: list[str]) -> str:
        operation, detail = expression.operation, expression.detail
        if operation == "constant":
            return "math.nan" if expression is BLANK else repr(detail)
        if expression.column >= 0:
            parts = [f"get({cleanings[expression.column].spec.name!r})"]
        if operation == "meets":
            labels = tuple(cleanings[expression.column].spec.labels[code] for code in detail.named)
            test = "not in" if detail.negated else "in"
            if not labels:
                test = "blank" if detail.blank else "present"
            return spell(Expression(test, detail=labels), parts)
        if operation in ("and", "or"):
            text = _joined(operation, parts)
        elif operation == "if":
            text = f"_choose({', '.join(parts)})"
        else:
            text = _IN_MODULE[operation].format(*parts, detail=_detail(expression))
        if operation in _SHARED and text.startswith("("):
            text = text[1:-1]
        return names.setdefault(text, f"v{len(names) + 1}")

    last = spelled(value, spell, {})
    return [*(f"{name} = {text}" for text, name in names.items()), f"return {last}"]


def pandas_text(test: Expression, name: str, read: Callable[[Expression], str]) -> str:
    """A mask for `df`. `read` spells the steps that read a column."""
    if test.size > MOST_SPELLED_OUT:
        raise InputError(f"The formula of {quoted(name)} is too long for a pandas filter. Export Python.")

    def series(expression: Expression, text: str, is_text: bool) -> str:
        if expression.operation != "constant":
            return text
        return f"pd.Series({text}, df.index, {'object' if is_text else 'float'})"

    def spell(expression: Expression, parts: list[str]) -> str:
        operation, arguments = expression.operation, expression.arguments
        if expression.column >= 0:
            return read(expression)
        if operation == "constant":
            return "float('nan')" if expression is BLANK else repr(expression.detail)
        if operation in ("and", "or"):
            return _joined(operation, parts) if parts else f"pd.Series({operation == 'and'}, df.index)"
        if operation == "if":
            masks = [f".mask({when}, {then})" for when, then in zip(parts[:-1:2], parts[1::2], strict=True)]
            return series(arguments[-1], parts[-1], expression.is_text) + "".join(reversed(masks))
        if all(each.operation == "constant" for each in arguments):
            parts[0] = series(arguments[0], parts[0], arguments[0].is_text)
        return _IN_PANDAS[operation].format(*parts, detail=_detail(expression))

    return spelled(test, spell, {})
