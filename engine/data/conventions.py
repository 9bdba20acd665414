"""The decimal mark and date order of each column: by its own cells, else by the rest of the file."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from engine.data import dates, numbers
from engine.data.arrow import Cells, is_text
from engine.data.findings import Findings
from engine.data.options import DATE_ORDERS, ChoiceNeeded, ReadOptions
from engine.data.table import ColumnSpec, Kind
from engine.data.text import quoted, some_quoted
from engine.threads import spread


def _agreed(shown: Sequence[str | None]) -> str | None:
    votes = Counter(filter(None, shown))
    return next(iter(votes)) if len(votes) == 1 else None


def _likelier_mark(spec: ColumnSpec, cell: str, findings: Findings) -> str:
    """For a cell such as 1,234 that nothing else in the file explains."""
    separator = findings.guesses.get("separator")
    cause = f"{quoted(spec.name)} holds {cell}, where the mark could part decimals or thousands."
    # Only a tree's own spec has a comma at this point.
    if spec.decimal == "," and ("," in cell or separator == ";"):
        findings.doubt(f"{cause} It was read with a decimal comma, as in the training file.")
        return ","
    if separator == ";" or ("," in cell and separator != ","):
        raise ChoiceNeeded(cause, "decimal", "--decimal comma or --decimal point")
    note = f"{cause} It was read with a decimal point. --decimal comma reads it the other way."
    if spec.decimal == ",":
        findings.doubt(note)
    elif "," in cell:
        findings.notes.append(note)
    return "."


def _both_marks(spec: ColumnSpec, sure: str, unsure: str) -> ChoiceNeeded:
    cause = (
        f"{quoted(spec.name)} mixes decimal points and commas, as in {sure}, "
        f"so the mark in {unsure} could part decimals or thousands."
    )
    return ChoiceNeeded(cause, "decimal", "--decimal comma or --decimal point, or use one mark throughout")


def _decimal_marks(
    columns: list[tuple[Cells, ColumnSpec]], needed: Collection[str] | None, findings: Findings
) -> list[ColumnSpec]:
    shown = spread(lambda column: numbers.mark_shown(column[0]), columns)
    agreed = _agreed([each.mark for each in shown] + [findings.guesses.get("decimal")])
    specs = []
    for (_, spec), own in zip(columns, shown, strict=True):
        mark = own.mark or agreed
        if needed is None or spec.name in needed:
            if own.clash:
                raise _both_marks(spec, *own.clash)
            if own.unsure and not mark:
                mark = _likelier_mark(spec, own.unsure, findings)
        specs.append(replace(spec, decimal=mark or "."))
    commas = [spec.name for spec in specs if spec.decimal == ","]
    if commas or agreed == ",":
        findings.notes.append(
            "Numbers have a decimal comma" + ("." if agreed else f" in {some_quoted(commas)}.")
        )
    if specs:
        findings.guesses["decimal"] = agreed or ("," if commas else ".")
    return specs


def _date_orders(
    columns: list[tuple[Cells, ColumnSpec]], needed: Collection[str] | None, findings: Findings
) -> list[ColumnSpec]:
    shown = spread(lambda column: dates.order_shown(column[0]), columns)
    agreed = _agreed([order for order, _ in shown])
    specs = []
    for (_, spec), (own, unsure) in zip(columns, shown, strict=True):
        order = own or (agreed or spec.date_order if unsure else "")
        if unsure and not order and (needed is None or spec.name in needed):
            cause = (
                f"{quoted(spec.name)} holds dates such as {unsure}, which could be day first or month first."
            )
            raise ChoiceNeeded(cause, "date_order", "--date-order dmy or --date-order mdy")
        if order:
            why = "" if own else ", as in the file's other dates" if agreed else ", as in the training file"
            findings.notes.append(f"{quoted(spec.name)}: dates were read {DATE_ORDERS[order]}{why}.")
            findings.guesses["date_order"] = order
        specs.append(replace(spec, date_order=order))
    return specs


def settle(
    columns: Sequence[Cells],
    specs: Sequence[ColumnSpec],
    options: ReadOptions,
    findings: Findings,
    needed: Collection[str] | None = None,
) -> list[ColumnSpec]:
    """The specs with this file's conventions.

    For scoring, `needed` names the columns that matter, and the specs' own conventions count where the file
    shows none.
    """
    settled = {spec.name: spec for spec in specs}
    pairs = [(cells, spec) for cells, spec in zip(columns, specs, strict=True) if is_text(cells)]
    number_columns, date_columns = (
        [pair for pair in pairs if pair[1].kind is kind] for kind in (Kind.NUMBER, Kind.DATE)
    )
    if options.decimal:
        changed = [replace(spec, decimal=options.decimal) for _, spec in number_columns]
    else:
        changed = _decimal_marks(number_columns, needed, findings)
    if options.date_order:
        changed += [replace(spec, date_order=options.date_order) for _, spec in date_columns]
    else:
        changed += _date_orders(date_columns, needed, findings)
    return list((settled | {spec.name: spec for spec in changed}).values())
