"""What every export says about the tree and its nodes."""

import re
from collections.abc import Iterable
from enum import StrEnum

from engine.analysis.node_measures import NumberStyle, added_measures, leading_measure
from engine.analysis.rules import RuleColumn
from engine.analysis.segments import action_phrases
from engine.data.formulas.columns import with_sources
from engine.data.table import ColumnSpec
from engine.data.text import capitalised, counted, rounded_number
from engine.editing.typed import SHARE_SETTINGS
from engine.learning.headline import headline_scores
from engine.learning.model import Model
from engine.learning.monotone import broken_splits
from engine.settings import ABOUT, METHOD, Algorithm, Cost, Monotone, Settings, choice_name
from engine.tree.tree import Tree

_BREAKS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_XML_ENTITIES = {ord(sign): f"&#{ord(sign)};" for sign in "\t\n\r"} | str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
)


def one_line(text: str) -> str:
    """So that users' text cannot end a comment or a row."""
    return text if text.isprintable() else _BREAKS.sub(" ", text)


def xml_text(text: str) -> str:
    """For an element or an attribute in double quotes."""
    return NOT_IN_XML.sub("\ufffd", text).translate(_XML_ENTITIES)


def title(model: Model) -> str:
    tree, edited = model.tree, ", edited by hand" if model.edited else ""
    learner = model.learner_name
    return one_line(f"{learner} tree for {tree.target_spec.heading}: {tree.size_words}{edited}")


def costs_words(costs: tuple[Cost, ...], most: int | None = None) -> str:
    told = [
        f"predicting {each.predicted} for an actual {each.actual} costs {rounded_number(each.cost)}"
        for each in costs[:most]
    ]
    untold = len(costs) - len(told)
    rest = f"{untold:,} more costs are set" if untold else "other mistakes cost 1"
    return one_line(f"Mistakes are weighed by cost: {'; '.join([*told, rest])}")


def summary(model: Model) -> list[str]:
    """The title, the rows that the tree is for, any costs, and the scores with their caveats; a line each."""
    lines, settings = [title(model)], model.settings
    if settings.where:
        lines.append(one_line("Grown on rows where " + " and ".join(settings.where)))
    if settings.costs:
        lines.append(costs_words(settings.costs))
    scores = [score.fair_words for score in headline_scores(model)]
    return [*lines, *map(capitalised, scores)]


def method_facts(model: Model) -> dict[str, str]:
    """By topic: the data, and how the tree was made from it."""
    tree, settings = model.tree, model.settings
    rows = counted(int(model.train.rows[0]), "training row")
    if model.holdout is not None:
        rows += f", and {model.holdout_rows:,} held out to test the tree"
    event = "" if model.event is None else f"; the event is {model.shown_event}"
    by_gain = sorted(tree.used_columns, key=lambda column: -model.gain[column])
    facts = {
        "Data": f"{model.data.table.name}: {rows}" if model.has_rows else rows,
        "Rows where": " and ".join(settings.where),
        "Target": tree.target_spec.shown_name + event,
        "Method": title(model) + (". The settings were changed after it was grown" if model.grown_by else ""),
        "Columns used": ", ".join(tree.columns[column].shown_name for column in by_gain),
        "Formulas": "; ".join(
            _definitions((spec.shown_name, spec.formula) for spec in _derived_in_use(model))
        ),
        "Not monotone": _broken_order(model),
        "Costs": costs_words(settings.costs) if settings.costs else "",
        "Measures": "; ".join(_definitions((each.name, each.formula) for each in model.measures)),
    }
    return {topic: fact for topic, fact in facts.items() if fact}


def _derived_in_use(model: Model) -> list[ColumnSpec]:
    made = with_sources(model.columns, [model.columns[column].name for column in model.used_columns])
    return [spec for spec in made if spec.formula]


def _definitions(formulas: Iterable[tuple[str, str]]) -> list[str]:
    """Of pairs of a name and a formula. What is named by its formula needs none."""
    return [f"{name} = {text}" for name, text in formulas if name not in (text, text.replace('"', ""))]


def _broken_order(model: Model) -> str:
    broken = broken_splits(model)
    more = f" In all, {len(broken):,} splits break the order." if len(broken) > 1 else ""
    return next(iter(broken.values()), "") + more


def event_words(model: Model) -> str:
    rate = NumberStyle.SHARE.text(leading_measure(model).value(model, 0))
    return one_line(f"The event is {model.shown_event}, with a rate of {rate} in training")


def figure_lines(model: Model, has_shares: bool = True) -> list[str]:
    """What the nodes' figures mean, and what each action adds up to; a line each."""
    lines = [] if model.event is None else [event_words(model)]
    if has_shares and model.settings.weight:
        lines.append(f"Shares and rates are weighted by {model.settings.weight}")
    derived = [spec for spec in _derived_in_use(model) if not spec.is_automatic]
    lines += _definitions((spec.shown_name, spec.formula) for spec in derived)
    lines += _definitions((measure.label, measure.formula) for measure in added_measures(model))
    lines += [f"{name}: {totals} in training" for name, totals in action_phrases(model).items()]
    return list(map(one_line, lines))


def summary_over_shares(model: Model) -> list[str]:
    """For an export that gives shares or rates."""
    return summary(model) + figure_lines(model)


def heading(model: Model, column: RuleColumn) -> str:
    """For people. A table's columns go by `column.name` alone, as programs read them."""
    is_weighted = model.settings.weight is not None and column.style is NumberStyle.SHARE
    return one_line(f"weighted {column.shown_name}" if is_weighted else column.shown_name)


def remark(tree: Tree, node: int) -> str:
    """A node's name, its note, and whether its prediction was overridden, on one line."""
    if node not in tree.annotations:
        return ""
    annotation = tree.annotations[node]
    parts = (annotation.name, annotation.note, "prediction set by hand" if tree.is_overridden(node) else "")
    return one_line(" · ".join(part for part in parts if part))


def settings_rows(settings: Settings, breaks_order: bool = False) -> list[tuple[str, str, str]]:
    """The label, value and meaning of each setting that has a value."""

    def words(value: object) -> str:
        if isinstance(value, tuple):
            return "; ".join(map(words, value))
        if isinstance(value, Cost):
            return f"{value.predicted} for {value.actual}: {value.cost:g}"
        if isinstance(value, Monotone):
            return f"{value.column} {value.direction}"
        return choice_name(value) if isinstance(value, StrEnum) else "yes" if value is True else str(value)

    chosen = {name: getattr(settings, name) for name in ABOUT}
    if breaks_order:
        chosen["monotone"] = f"{words(settings.monotone)} (asked for, but not kept)"
    if settings.holdout_where:
        del chosen["holdout"]
    if settings.algorithm is Algorithm.AUTO:
        # It splits and prunes in its own way, which these would misname.
        chosen = {name: value for name, value in chosen.items() if name not in METHOD}
    return [
        (
            ABOUT[name].label,
            f"{value * 100:.10g}%" if name in SHARE_SETTINGS else words(value),
            ABOUT[name].help,
        )
        for name, value in chosen.items()
        if value is not None and value is not False and value != ()
    ]
