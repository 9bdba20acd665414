"""Reading a formula with sqlglot. Whatever is not listed here is refused, and nothing is run."""

from contextlib import suppress

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, SqlglotError

from engine.data.formulas.terms import AGGREGATES, FUNCTIONS, Term
from engine.data.text import counted, quoted
from engine.errors import InputError

MOST_CHARACTERS = 5000
MOST_DEPTH = 100

_ONE, _TWO = ("this",), ("this", "expression")
_MANY = ("this", "expressions")
# Each kind of expression that is allowed: our name for it, and where sqlglot keeps its arguments.
_ALLOWED: dict[type, tuple[str, tuple[str, ...]]] = {
    exp.Add: ("+", _TWO),
    exp.Sub: ("-", _TWO),
    exp.Mul: ("*", _TWO),
    exp.Div: ("/", _TWO),
    exp.Neg: ("negative", _ONE),
    exp.EQ: ("=", _TWO),
    exp.NEQ: ("<>", _TWO),
    exp.LT: ("<", _TWO),
    exp.LTE: ("<=", _TWO),
    exp.GT: (">", _TWO),
    exp.GTE: (">=", _TWO),
    exp.And: ("AND", _TWO),
    exp.Or: ("OR", _TWO),
    exp.Not: ("NOT", _ONE),
    exp.Is: ("IS", _TWO),
    exp.In: ("IN", _MANY),
    exp.Between: ("BETWEEN", ("this", "low", "high")),
    exp.Like: ("LIKE", _TWO),
    exp.If: ("IF", ("this", "true", "false")),
    exp.Coalesce: ("COALESCE", _MANY),
    exp.Round: ("ROUND", ("this", "decimals")),
    exp.Abs: ("ABS", _ONE),
    exp.Ln: ("LN", _ONE),
    exp.Least: ("LEAST", _MANY),
    exp.Greatest: ("GREATEST", _MANY),
    exp.Left: ("LEFT", _TWO),
    exp.Year: ("YEAR", _ONE),
    exp.Month: ("MONTH", _ONE),
    exp.Hour: ("HOUR", _ONE),
    exp.Sum: ("SUM", _ONE),
    exp.Avg: ("AVG", _ONE),
    exp.Count: ("COUNT", _ONE),
}
# The functions that sqlglot does not know, with the number of their arguments.
_OWN = {"WEEKDAY": 1, "DAYS_BETWEEN": 2}
# What sqlglot notes on an expression besides its arguments.
_FLAGS = ("typed", "safe", "big_int", "ignore_nulls", "negate")
_FUNCTIONS = f"{', '.join((*AGGREGATES, 'CASE', *FUNCTIONS[:-1]))} and {FUNCTIONS[-1]}"
_QUOTING = (
    "Put a name with spaces or signs in double quotes, as in \"Loan amount\", and a text in 'single' ones."
)
_TOO_DEEP = "The formula has too many steps inside one another."


def parse(formula: str) -> Term:
    if not formula.strip():
        raise InputError("The formula is empty.")
    if len(formula) > MOST_CHARACTERS:
        raise InputError(f"A formula has at most {MOST_CHARACTERS:,} characters.")
    unread = f"Cannot read the formula {quoted(formula)}"
    try:
        found = Dialect().parse_into(exp.Condition, formula)
        if len(found) != 1 or not isinstance(found[0], exp.Expression):
            raise InputError(f"{unread}: it must be one expression.")
        return _term(found[0], 0)
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    except ParseError as error:
        near = error.errors[0].get("highlight") if error.errors else None
        if formula.count("(") != formula.count(")"):
            raise InputError(f"{unread}: its brackets do not pair up.") from None
        raise InputError(f"{unread}{f' near {quoted(near)}' if near else ''}. {_QUOTING}") from None
    except SqlglotError:
        raise InputError(f"{unread}: a quotation mark or a comment is not closed.") from None


def column_sql(name: str) -> str:
    with suppress(InputError):
        if name.isidentifier() and parse(f"SUM({name})").arguments == (Term("column", text=name),):
            return name
    return exp.to_identifier(name, quoted=True).sql()


def _term(node: exp.Expression, depth: int) -> Term:
    if depth > MOST_DEPTH:
        raise InputError(_TOO_DEEP)
    sql = node.sql(comments=False)

    def below(nodes: list[exp.Expression]) -> tuple[Term, ...]:
        return tuple(_term(each, depth + 1) for each in nodes)

    match node:
        case exp.Paren():
            return _term(node.this, depth + 1)
        case exp.Column() if all(isinstance(part, exp.Identifier) for part in node.parts):
            # There are no tables to name, so Sepal.Length is one name.
            return Term("column", text=".".join(part.name for part in node.parts), sql=sql)
        case exp.Literal() if node.is_string or _is_number(node.name):
            return Term("text" if node.is_string else "number", text=node.name, sql=sql)
        case exp.Boolean():
            return Term("number", text=str(int(node.this)), sql=sql)
        case exp.Null():
            return Term("NULL", sql=sql)
        case exp.Count() if isinstance(node.this, exp.Star) and not node.expressions:
            return Term("COUNT", (Term("number", text="1"),), sql=sql)
        case exp.Case() if node.args.get("ifs"):
            return Term("IF", below(_choices(node)), sql=sql)
        case exp.Anonymous() if (name := node.name.upper()) in _OWN:
            if len(node.expressions) != _OWN[name]:
                raise InputError(f"{name} takes {counted(_OWN[name], 'date')}, unlike {quoted(sql)}.")
            return Term(name, below(node.expressions), sql=sql)
    operation, arguments = _allowed(node, sql)
    term = Term(operation, below(arguments), sql=sql)
    return Term("NOT", (term,), sql=sql) if node.args.get("negate") else term


def _is_number(text: str) -> bool:
    try:
        return abs(float(text)) < float("inf")
    except ValueError:
        return False


def _choices(case: exp.Case) -> list[exp.Expression]:
    """Each condition and its result, and last what is left for the other rows, if anything."""
    choices: list[exp.Expression] = []
    for when in case.args["ifs"]:
        test = when.this if case.this is None else exp.EQ(this=case.this.copy(), expression=when.this.copy())
        choices += [test, when.args["true"]]
    return choices if case.args.get("default") is None else [*choices, case.args["default"]]


def _allowed(node: exp.Expression, sql: str) -> tuple[str, list[exp.Expression]]:
    if isinstance(node, exp.Distinct):
        raise InputError("A formula cannot use DISTINCT, since such totals do not add up from the leaves.")
    if type(node) not in _ALLOWED:
        raise InputError(f"A formula cannot use {quoted(sql)}. Its functions are {_FUNCTIONS}.")
    operation, places = _ALLOWED[type(node)]
    arguments: list[exp.Expression] = []
    for place in places:
        given = node.args.get(place)
        arguments += given if isinstance(given, list) else [] if given is None else [given]
    has_more = any(value for place, value in node.args.items() if place not in (*places, *_FLAGS))
    if has_more or len(arguments) < (2 if operation == "IN" else 1):
        raise InputError(f"{operation} cannot take what it is given in {quoted(sql)}.")
    if operation == "IS" and not isinstance(arguments[1], exp.Null):
        raise InputError(f"Only NULL or NOT NULL can follow IS, in {quoted(sql)}. Compare values with =.")
    return operation, arguments
