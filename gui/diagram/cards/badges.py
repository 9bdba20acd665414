"""The small signs that a node carries, in every view."""

from __future__ import annotations

from enum import Enum

from engine.export.pictures import CardPart
from engine.tree.tree import Stop, Tree


class Badge(Enum):
    """A small sign on a card's top edge."""

    NOTE = "note"
    LOCK = "lock"
    HAND = "hand"
    EXCLUDED = "excluded"
    # The split runs against a monotone column.
    BROKEN = "broken"


def badges_of(
    tree: Tree, node: int, figures: frozenset[CardPart], asks_excluded: bool, is_broken: bool
) -> tuple[Badge, ...]:
    said = tree.annotation(node)
    applies = {
        Badge.NOTE: bool(said.note) and CardPart.NOTES in figures,
        Badge.LOCK: said.locked,
        Badge.HAND: tree.is_overridden(node) or (said.split_by_hand and not tree.is_leaf[node]),
        Badge.EXCLUDED: asks_excluded,
        Badge.BROKEN: is_broken,
    }
    return tuple(badge for badge in Badge if applies[badge])


def has_scissors(tree: Tree, node: int, figures: frozenset[CardPart]) -> bool:
    is_pruned = Stop(tree.stop[node]) in (Stop.PRUNED, Stop.PRUNED_BY_HAND)
    return is_pruned and CardPart.REASON in figures and not tree.is_overridden(node)
