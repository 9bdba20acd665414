"""Where each drawn node goes."""

from __future__ import annotations

import math

import numpy as np

from engine.arrays import Floats, Ints
from engine.errors import InputError
from engine.export.pictures import Layout
from gui.diagram.cards.sizes import CardMetrics
from gui.diagram.layouts.drawn import DrawnTree
from gui.diagram.layouts.tidy import tidy_offsets


def lay_out(drawn: DrawnTree, layout: Layout, metrics: CardMetrics, aligns_leaves: bool = False) -> Floats:
    """The cards' centres, of shape (2, nodes)."""
    check_size(layout, len(drawn))
    pitch = np.array(metrics.pitch(layout))[:, None]
    if len(drawn) == 1:
        return np.zeros((2, 1))
    if layout is Layout.RADIAL:
        return _radial(drawn, pitch)
    if layout is Layout.FORCE:
        return _force(drawn, pitch)
    if layout is Layout.LAYERED:
        across, levels = _layered(drawn)
    elif aligns_leaves:
        is_end = drawn.span == 1
        levels = np.where(is_end, drawn.depth.max(), drawn.depth)
        across = _above_their_branches(drawn, np.cumsum(is_end, dtype=np.float64), levels)
    else:
        across, levels = tidy_offsets(drawn.parent, drawn.span), drawn.depth
    axis = 0 if layout is Layout.RIGHT else 1
    along = _level_offsets(drawn, levels, float(pitch[axis, 0]))[levels]
    across = across * pitch[1 - axis]
    return np.stack((across, along) if axis else (along, across))


def check_size(layout: Layout, nodes: int) -> None:
    if layout.most_nodes is not None and nodes > layout.most_nodes:
        raise InputError(
            f"The {layout} layout takes up to {layout.most_nodes:,} nodes, and this has {nodes:,}. "
            "Fold some, or choose a tidy or the radial layout."
        )


def warm_up() -> None:
    """Compiles the layout's kernel. It touches no widget, so any thread may call it."""
    tidy_offsets(np.zeros(1, np.intp), np.ones(1, np.intp))


def _level_offsets(drawn: DrawnTree, levels: Ints, pitch: float) -> Floats:
    """A level lies further down where a split of many branches has to fan out to it."""
    branches = np.bincount(drawn.parent[1:], minlength=len(drawn))
    fans = np.flatnonzero(branches > 3)
    extra = np.zeros(levels.max() + 1)
    np.maximum.at(extra, levels[fans] + 1, np.minimum((branches[fans] - 3) * 7.0, 140.0))
    return np.asarray(np.cumsum(pitch + extra) - pitch)


def _radial(drawn: DrawnTree, pitch: Floats) -> Floats:
    """Every end of the tree gets the same angle, and the rings are as far apart as the closest cards need."""
    ends_before = np.append(0, np.cumsum(drawn.span == 1))
    middle = (ends_before[:-1] + ends_before[np.arange(len(drawn)) + drawn.span]) / 2
    angle = 2 * math.pi * middle / ends_before[-1]
    direction = np.stack([-np.sin(angle), -np.cos(angle)])
    by_ring = np.argsort(drawn.depth, kind="stable")
    ring = drawn.depth[by_ring]
    following = np.roll(by_ring, -1)
    starts = np.searchsorted(ring, np.arange(ring[-1] + 1))
    following[np.append(starts[1:], len(ring)) - 1] = by_ring[starts]
    apart = np.abs(direction[:, by_ring] - direction[:, following]).max(axis=0)
    needed = np.maximum.reduceat(1 / np.where(following == by_ring, np.inf, apart), starts)
    # Cards that are 0.8 of a pitch apart along an axis, or a whole one in any direction, cannot meet.
    step = max(1.0, float((0.8 * needed[1:] / np.arange(1, len(needed))).max()))
    return np.asarray(direction * drawn.depth * step * pitch)


def _layered(drawn: DrawnTree) -> tuple[Floats, Ints]:
    """Positions across, and levels. The ends make the last layer, and a node lies just above its branches."""
    import networkx as nx

    upwards: nx.DiGraph[int] = nx.DiGraph(list(enumerate(drawn.parent.tolist()))[1:])
    layers = dict(enumerate(map(sorted, list(nx.topological_generations(upwards))[::-1])))
    placed = nx.multipartite_layout(upwards, layers)
    along, across = np.array([placed[place] for place in range(len(drawn))]).T
    # networkx leaves one unit between layers and between neighbours, and then scales both alike.
    unit = np.ptp(along) / (len(layers) - 1)
    levels = np.rint((along - along[0]) / unit).astype(np.intp)
    # It centres each layer, which would put nodes above branches that are not theirs.
    return _above_their_branches(drawn, across / unit, levels), levels


def _above_their_branches(drawn: DrawnTree, across: Floats, levels: Ints) -> Floats:
    """The ends stay, and every other node moves midway between its first branch and its last."""
    last = np.zeros(len(drawn), np.intp)
    np.maximum.at(last, drawn.parent, np.arange(len(drawn)))
    inner = np.flatnonzero(drawn.span > 1)
    inner = inner[np.argsort(-levels[inner])]
    for places in np.split(inner, np.flatnonzero(np.diff(levels[inner])) + 1):
        across[places] = (across[places + 1] + across[last[places]]) / 2
    return np.asarray(across - across[0])


def _force(drawn: DrawnTree, pitch: Floats) -> Floats:
    import networkx as nx

    graph: nx.Graph[int] = nx.Graph(list(enumerate(drawn.parent.tolist()))[1:])
    start = _radial(drawn, np.ones((2, 1)))
    placed = nx.kamada_kawai_layout(graph, pos=dict(enumerate(start.T)))
    centres = np.array([placed[place] for place in range(len(drawn))]).T
    centres /= np.median(np.hypot(*(centres - centres[:, drawn.parent]))[1:])
    # Springs take no account of the cards' size, so those that still touch are pushed apart.
    centres *= 1.3
    for _ in range(100):
        between = centres[:, :, None] - centres[:, None, :]
        distance = np.abs(between).max(axis=0) + np.eye(len(drawn))
        if distance.min() >= 0.85:
            break
        centres += (between * np.maximum(0.95 - distance, 0) / (distance + 1e-9)).sum(axis=2) / 2
    return np.asarray(centres * pitch)
