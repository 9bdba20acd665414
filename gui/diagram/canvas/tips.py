"""A node in full and in plain words, for tooltips and screen readers."""

from engine.analysis.explanation import lead_words, node_figures, weighting_words
from engine.analysis.node_measures import EXPLAINED, node_measures
from engine.data.text import counted
from engine.tree.names import node_title
from engine.tree.tree import Stop
from engine.tree.words import edge_words
from gui.diagram.cards.badges import Badge
from gui.diagram.painting.drawing import Drawing

_MOST_VALUES = 40


def node_tip(drawing: Drawing, place: int) -> str:
    model, tree, node = drawing.model, drawing.model.tree, int(drawing.scene.drawn.nodes[place])
    annotation, card = tree.annotation(node), drawing.card(place)
    by_hand = ", set by hand" if tree.is_overridden(node) else ""
    lines = [
        f"{node_title(tree, node)}: {edge_words(tree, node, _MOST_VALUES)}",
        ", ".join(filter(None, lead_words(model, node))),
        f"Action: {card.action[0]}" if card.action else "",
        f"Predicts {tree.prediction_text(node)}{by_hand}",
        "" if model.lacks_counts else counted(int(model.train.rows[node]), "training row"),
    ]
    for figure in node_figures(model, node)[1:]:
        value, _, share = figure.values[0].partition("  ")
        if not share:
            lines.append(f"{figure.name}: {value}")
        elif value != "0":
            lines.append(f"• {figure.name}: {value} ({share})")
    if weighting := weighting_words(model):
        lines.append(weighting)
    if card.is_leaf:
        lines.append(f"A leaf: {Stop(tree.stop[node]).words}")
    elif not model.lacks_figures:
        gain = node_measures(model)["gain"] if tree.classes else EXPLAINED
        joint, amount = "of" if tree.classes else "by", gain.style.text(gain.value(model, node))
        lines.append(f"{gain.heading} {joint} “{card.foot}”: {amount}. {gain.meaning}")
    if card.scale_value:
        lines.append(f"{drawing.scale.title}: {card.scale_value}")
    if card.hidden:
        lines.append(f"{counted(card.hidden, 'node')} folded away. They still predict.")
    if annotation.split_by_hand and not card.is_leaf:
        lines.append("Split by hand")
    if Badge.EXCLUDED in card.badges:
        lines.append("Splits on a column that is left out")
    if Badge.BROKEN in card.badges:
        lines.append(drawing.broken[node])
    if annotation.locked:
        lines.append("Locked")
    if annotation.note:
        lines.append(f"Note: {annotation.note}")
    return "\n".join(filter(None, lines))
