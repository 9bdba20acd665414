"""The tree as a PMML 4.4 TreeModel.

Blanks need no strategy of PMML's own: a test of a missing value fails, the branch for blanks also asks
whether the value is missing, and a node's first child whose predicate holds is taken.
For a row with a cell that cannot be read, no child of the root holds, so a scorer predicts nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from engine.analysis.leaf_columns import EVENT_PROBABILITY, LeafColumns
from engine.data.names import free_names
from engine.data.text import exact_number
from engine.export.captions import summary, xml_text
from engine.export.code.cleaning import Cleanings, stray_notes
from engine.export.code.formulas import formula_lines
from engine.export.code.pmml.fields import applied, constant, element, field_for, joined, simple, types
from engine.export.code.pmml.formulas import DerivedColumns
from engine.export.records import class_entries
from engine.export.steps import shallow_steps, tree_steps
from engine.learning.maker import gaps_of, past_gaps
from engine.learning.model import Model
from engine.notes import Note
from engine.tree.conditions import Condition
from engine.tree.names import description

# XML parsers and scorers recurse, and libxml2 stops at 256 levels.
_DEEPEST = 100


@dataclass(frozen=True)
class Document:
    """The XML, and what it was written for."""

    text: str
    # On what its columns must hold.
    notes: tuple[Note, ...]
    # The positions of the columns that have cells which it cannot read, and of those declared as text.
    unread: frozenset[int]
    texts: frozenset[int]
    added: LeafColumns


def pmml(model: Model, inputs: Cleanings, added: LeafColumns) -> Document:
    tree, target = model.tree, model.tree.target_spec.name
    taken = [spec.name for spec in tree.columns]
    fields = {column: field_for(cleaning, taken) for column, cleaning in inputs.items()}
    notes = [*(note for field in fields.values() for note in field.notes), *stray_notes(inputs.values())]
    formulas = DerivedColumns(inputs, fields, taken)

    def predicate(column: int, condition: Condition) -> str:
        return (
            fields[column].predicate(condition) if column in fields else formulas.predicate(column, condition)
        )

    kind = types(not tree.classes)
    wanted = ["readable", "prediction", "leaf", *(f"probability_{label}" for label in model.probable_classes)]
    readable, prediction, leaf, *probabilities = free_names(wanted, taken)[0]
    outputs = [
        element("OutputField", name=prediction, **kind, feature="predictedValue"),
        element("OutputField", name=leaf, **types(False), feature="entityId"),
        *(
            element("OutputField", name=name, **types(True), feature="probability", value=label)
            for name, label in zip(probabilities, model.probable_classes, strict=True)
        ),
    ]
    names, renamed = free_names(list(added), [*taken, readable, prediction, leaf, *probabilities])
    notes += renamed
    for name, (column, values) in zip(names, added.items(), strict=True):
        if column == EVENT_PROBABILITY:
            outputs.append(
                element(
                    "OutputField", name=name, **types(True), feature="probability", value=model.event_name
                )
            )
        else:
            outputs.append(
                element(
                    "OutputField",
                    _by_leaf(leaf, values),
                    name=name,
                    **types(False),
                    feature="transformedValue",
                )
            )
    declared = [field.declaration() for field in fields.values()]
    declared.append(
        element("DataField", *(element("Value", value=c) for c in tree.classes), name=target, **kind)
    )
    mined = [element("MiningField", name=field.spec.name) for field in fields.values()]
    mined.append(element("MiningField", name=target, usageType="target"))
    derived = [line for field in fields.values() for line in field.derived] + formulas.derived
    gate = []
    if checks := [field.readable for field in fields.values() if field.readable]:
        all_hold = applied("and", *checks) if len(checks) > 1 else checks[0]
        answer = applied("if", all_hold, constant("yes"), constant("no"))
        derived.append(element("DerivedField", answer, name=readable, **types(False)))
        gate = [simple(readable, "equal", "yes")]
    header = element(
        "Header",
        element("Application", name="Treewright"),
        *(element("Annotation", xml_text(field.needs)) for field in fields.values() if field.needs),
        *(element("Annotation", xml_text(line)) for line in formula_lines(inputs)),
        description=". ".join(summary(model)),
    )
    function = "classification" if tree.classes else "regression"

    def block(tag: str, lines: list[str], attributes: str = "") -> list[str]:
        return [f"<{tag}{attributes}>", *(f" {line}" for line in lines), f"</{tag}>"] if lines else []

    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<PMML xmlns="http://www.dmg.org/PMML-4_4" version="4.4">',
        header,
        *block("DataDictionary", declared, f' numberOfFields="{len(declared)}"'),
        f'<TreeModel functionName="{function}" missingValueStrategy="none">',
        *block("MiningSchema", mined),
        *block("Output", outputs),
        *block("LocalTransformations", derived),
        *_nodes(model, predicate, gate),
        "</TreeModel>",
        "</PMML>",
        "",
    ]
    unread = frozenset(column for column, field in fields.items() if field.has_unread)
    texts = frozenset(column for column, field in fields.items() if not field.is_number)
    return Document("\n".join(lines), tuple(notes), unread, texts, added)


def _by_leaf(leaf_field: str, texts: Mapping[int, str | float | None]) -> str:
    """A leaf that is not listed gives a missing value."""
    rows = [
        element("row", element("leaf", str(leaf)), element("text", xml_text(str(text))))
        for leaf, text in texts.items()
        if text is not None
    ]
    pair = element("FieldColumnPair", field=leaf_field, column="leaf")
    return element("MapValues", pair, element("InlineTable", *rows), outputColumn="text", dataType="string")


def _nodes(model: Model, test_of: Callable[[int, Condition], str], gate: list[str]) -> Iterator[str]:
    """`gate` is asked of the root's children, since some scorers never ask the root's own predicate."""
    tree, text = model.tree, cache(xml_text)
    entries, basis = class_entries(tree, tree.train.entry_weight), tree.estimates.basis.tolist()
    weights = tree.train.weight.tolist()

    def start(node: int, predicate: str) -> str:
        predicted, weight = tree.predicted(node), weights[basis[node]]
        score = text(predicted) if isinstance(predicted, str) else repr(predicted)
        count = "" if model.lacks_counts else f' recordCount="{exact_number(weight)}"'
        line = f'<Node id="{node}" score="{score}"{count}>'
        if node in tree.annotations:
            said = description(tree, node)
            said["overridden"] = "true" if said["overridden"] else ""
            line += "".join(element("Extension", name=key, value=said[key]) for key in said if said[key])
        # Scorers differ on a class without an entry, so there is one for each unless that would be too many.
        shares = dict.fromkeys(range(len(tree.classes) if len(tree.classes) <= 100 else 0), 0.0)
        for label, part in (shares | dict(entries[basis[node]])).items() if model.probable_classes else ():
            # The standard demands a count here, and allows a share in its place.
            size = part / weight if model.lacks_figures else part
            counts = f'recordCount="{exact_number(size)}" probability="{exact_number(part / weight)}"'
            predicate += f'<ScoreDistribution value="{text(tree.classes[label])}" {counts}/>'
        return line + predicate

    # A value in a gap must pass no test, and shallow lists end in an entry without one.
    gaps = gaps_of(model.maker, tree)
    is_deep = not gaps and tree.shape.depth[tree.leaves].max() > _DEEPEST
    yield start(0, "<True/>")
    indent = " "
    for step in () if tree.is_leaf[0] else shallow_steps(tree, _DEEPEST) if is_deep else tree_steps(tree):
        if step is None:
            indent = indent[1:]
            yield f"{indent}</Node>"
            continue
        asked = step.tests
        if (parent := int(tree.shape.parent[step.node])) in gaps:
            asked = tuple(past_gaps(gaps, tree, [parent], dict(asked)).items())
        tests = [test_of(*test) for test in asked]
        predicate = joined("and", gate + tests if indent == " " else tests)
        yield indent + start(step.node, predicate) + ("</Node>" if step.is_leaf else "")
        if not step.is_leaf:
            indent += " "
    yield "</Node>"
