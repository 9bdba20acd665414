"""The tree for other graph tools: DOT, Mermaid and GraphML."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from functools import cache

from engine.analysis.node_measures import Listing, NumberStyle, added_measures, leading_measure, phrases
from engine.data.names import free_names
from engine.data.text import percent
from engine.errors import InputError
from engine.export.captions import figure_lines, one_line, remark, summary, xml_text
from engine.export.records import branch_labels, node_records, record_measures
from engine.export.writing import Export
from engine.learning.model import Model
from engine.notes import Note, Wording
from engine.tree.tree import Tree

# Tints of the diagram's class colours, light enough to carry dark text.
_FILLS = ("#f9e8d5", "#d5e5f2", "#d0ebe4", "#f4e3ed", "#ddf0fb", "#f4dcd1", "#f1eed2", "#e1e3e6")
_MOST_VALUES = 12
# The defaults of maxEdges and maxTextSize. A diagram cannot raise them; only the page that shows it can.
_MERMAID_EDGES, _MERMAID_TEXT = 500, 50_000
_MERMAID_SIGNS = re.compile(r"[^\w ,.?≤·/+=!'%-]|%(?=%)|^[-+](?= |$)|(?<=\d)\.(?= |$)|_|(?<=\w)\.(?=[^\W\d])")
_MERMAID_LIMITS = f"Mermaid draws at most {_MERMAID_EDGES} branches and {_MERMAID_TEXT:,} characters"
_CUT_FOR_MERMAID = Wording(
    "cut-for-mermaid",
    f"{_MERMAID_LIMITS}, so the tree was cut, where it has fewest rows. DOT and GraphML hold all of it.",
)


def write_dot(export: Export) -> list[Note]:
    return export.save_text(_dot(export.model))


def write_mermaid(export: Export) -> list[Note]:
    return export.save_text(*_mermaid(export.model))


def write_graphml(export: Export) -> list[Note]:
    return export.save_text(_graphml(export.model))


def _cards(model: Model) -> Iterator[tuple[int, list[str], int]]:
    """Each node with its lines of text, and the position of its colour."""
    tree, nodes = model.tree, model.tree.nodes
    if tree.classes:
        shares = leading_measure(model).values(model, nodes).tolist()
        colours = (tree.prediction[nodes] % len(_FILLS)).astype(int).tolist()
        if model.event is not None:
            # Warm above the overall rate, and cool at or below it.
            colours = [0 if share > shares[0] else 1 for share in shares]
    else:
        shares, colours = [math.nan] * len(nodes), [1] * len(nodes)
    measured, columns = phrases(model, Listing.GRAPH, nodes), tree.shape.column.tolist()
    for node, share, own, colour in zip(nodes.tolist(), shares, measured, colours, strict=True):
        predicted = tree.prediction_text(node)
        if model.event is None:
            lines = [predicted + ("" if math.isnan(share) else f" {percent(share, 0)}"), *own]
        else:
            lines = [f"{NumberStyle.SHARE.short_text(share)} {model.shown_event}", *own]
            lines += [f"predicts {predicted}"] if tree.is_leaf[node] else []
        if not tree.is_leaf[node]:
            lines.append(f"{tree.columns[columns[node]].shown_name}?")
        elif action := tree.action_name(node):
            lines.append(f"action: {action}")
        if said := remark(tree, node):
            lines.append(said)
        yield node, lines, colour


def _title_lines(model: Model) -> list[str]:
    """Only the cards of classes have shares."""
    return summary(model) + figure_lines(model, has_shares=bool(model.classes))


def _dot(model: Model) -> str:
    @cache
    def escaped(text: str) -> str:
        # Graphviz reads entities in plain labels too, and older versions stop at strings of 16 KB.
        text = one_line(text if len(text) <= 1000 else text[:1000] + "…")
        return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")

    def label(lines: list[str]) -> str:
        return '"' + "\\n".join(map(escaped, lines)) + '"'

    tree = model.tree
    edges, parents = branch_labels(tree, _MOST_VALUES), tree.shape.parent.tolist()
    lines = [
        "digraph tree {",
        f'  graph [label={label(_title_lines(model))}, labelloc=t, fontname="Helvetica", ordering=out];',
        '  node [shape=box, style="rounded,filled", color="#9aa1af", fontname="Helvetica"];',
        '  edge [color="#9aa1af", fontname="Helvetica", fontsize=12];',
    ]
    for node, card, colour in _cards(model):
        lines.append(f'  {node} [label={label(card)}, fillcolor="{_FILLS[colour]}"];')
        if node:
            lines.append(f"  {parents[node]} -> {node} [label={label([edges[node]])}];")
    return "\n".join([*lines, "}", ""])


def _mermaid(model: Model) -> tuple[str, list[Note]]:
    """The flowchart, and a note if it had to be cut for Mermaid to draw it."""

    @cache
    def escaped(text: str) -> str:
        # Mermaid reads markup, Markdown and links in labels, so signs go in as its numeric entities.
        return _MERMAID_SIGNS.sub(lambda sign: f"#{ord(sign[0])};", one_line(text))

    tree = model.tree
    edges, parents = branch_labels(tree, _MOST_VALUES), tree.shape.parent.tolist()
    cards = {node: (card, colour) for node, card, colour in _cards(model)}
    leaves_below = tree.shape.subtree_sums(tree.is_leaf & tree.is_current).astype(int).tolist()

    def line(node: int, is_cut: bool = False) -> str:
        card, colour = cards[node]
        if is_cut and not tree.is_leaf[node]:
            card = [*card, f"{leaves_below[node]:,} leaves not shown"]
        box = f'n{node}("{"<br>".join(map(escaped, card))}"):::c{colour}'
        return f'  n{parents[node]} -->|"{escaped(edges[node])}"| {box}' if node else f"  {box}"

    def chart(body: list[str], notes: list[Note]) -> str:
        # A directive is obeyed even inside a comment, and it needs a brace.
        lines = [
            "flowchart TD",
            *(
                f"  %% {text.replace('{', '(')}"
                for text in _title_lines(model) + [note.text for note in notes]
            ),
            *body,
        ]
        for colour, fill in enumerate(_FILLS[: len(tree.classes) or 2]):
            lines.append(f"  classDef c{colour} fill:{fill},stroke:#9aa1af,color:#1c2230")
        return "\n".join([*lines, ""])

    if len(edges) <= _MERMAID_EDGES:
        whole = chart([line(node) for node in cards], [])
        if _length(whole) <= _MERMAID_TEXT:
            return whole, []
    notes = [_CUT_FOR_MERMAID()]
    room = _MERMAID_TEXT - _length(chart([line(0)], notes))
    opened = _splits_that_fit(tree, lambda node: _length(line(node, True)) + 1, room)
    if not opened:
        raise InputError(
            f"{_MERMAID_LIMITS}, and the first split alone needs more. Export DOT or GraphML instead."
        )
    shown = [node for node in cards if not node or parents[node] in opened]
    return chart([line(node, node not in opened) for node in shown], notes), notes


def _length(text: str) -> int:
    """As JavaScript counts it."""
    return len(text.encode("utf-16-le")) // 2


def _splits_that_fit(tree: Tree, length: Callable[[int], int], room: int) -> set[int]:
    """Those with most rows first, which puts a node before its children."""
    opened: set[int] = set()
    edges = _MERMAID_EDGES
    for node in sorted(tree.internal_nodes.tolist(), key=lambda node: -tree.train.rows[node]):
        children = tree.children(node)
        if (node and tree.shape.parent[node] not in opened) or len(children) > edges:
            continue
        if (needed := sum(map(length, children))) <= room:
            opened.add(node)
            edges, room = edges - len(children), room - needed
    return opened


def _graphml(model: Model) -> str:
    """Written directly: through a networkx graph, a large tree takes much longer."""
    tree, text = model.tree, cache(xml_text)
    types = {"label": "string", "condition": "string", "column": "string", "depth": "int"}
    for measure in record_measures(model):
        types[measure.key] = "long" if measure.style is NumberStyle.COUNT else "double"
    types |= {"name": "string", "note": "string", "overridden": "boolean"}
    types["prediction"] = "string" if tree.classes else "double"
    types |= {"action": "string"} if tree.actions else {}
    names = {key: key for key in types}
    # Users' names need not suit an id, and may be those of other keys.
    added = {f"measure{place}": measure.label for place, measure in enumerate(added_measures(model))}
    names |= zip(added, free_names(list(added.values()), names)[0], strict=True)
    types |= dict.fromkeys(added, "double")
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        '  <key id="about" for="graph" attr.name="about" attr.type="string"/>',
        '  <key id="branch" for="edge" attr.name="label" attr.type="string"/>',
        *(
            f'  <key id="{key}" for="node" attr.name="{text(names[key])}" attr.type="{types[key]}"/>'
            for key in types
        ),
        '  <graph edgedefault="directed">',
        f'    <data key="about">{text("; ".join(_title_lines(model)))}</data>',
    ]
    for record in node_records(model):
        node, asked = record["id"], record["column"]
        record["label"] = (
            tree.prediction_text(node)
            if asked is None
            else f"{tree.columns[tree.shape.column[node]].shown_name}?"
        )
        record |= {key: record["measures"][name] for key, name in added.items()}
        if model.event is not None and record["rate"] is not None:
            record["label"] = f"{percent(record['rate'])} {model.shown_event}, {record['label']}"
        values = [
            f'<data key="{key}">{text(value) if kind == "string" else str(value).lower()}</data>'
            for key, kind in types.items()
            if (value := record.get(key)) is not None
        ]
        lines.append(f'    <node id="{node}">{"".join(values)}</node>')
        if node:
            branch = f'<data key="branch">{text(record["condition"])}</data>'
            lines.append(f'    <edge source="{record["parent"]}" target="{node}">{branch}</edge>')
    return "\n".join([*lines, "  </graph>", "</graphml>", ""])
