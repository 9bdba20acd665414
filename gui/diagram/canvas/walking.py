"""Where an arrow key leads."""

from PySide6.QtCore import Qt

from gui.diagram.painting.scene import Scene
from gui.diagram.painting.scenes import OutlineScene

_TOP_DOWN = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Left, Qt.Key.Key_Right)
_LEFT_RIGHT = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down)


def node_towards(scene: Scene, place: int, key: int) -> int:
    """The parent, the child with most rows, or a neighbour. Or else the node itself."""
    drawn, tree = scene.drawn, scene.tree
    up, down, before, _ = _LEFT_RIGHT if scene.layout.depth_axis == 0 else _TOP_DOWN
    node = int(drawn.nodes[place])
    if key == up:
        return int(drawn.nodes[drawn.parent[place]])
    if key == down:
        return max(tree.children(node), key=lambda child: tree.train.rows[child], default=node)
    if isinstance(scene, OutlineScene):
        # The last node of the next row, which is the one with figures.
        rows = scene.outline.y
        start, end = (int(rows.searchsorted(rows[place], side)) for side in ("left", "right"))
        if key == before:
            return int(drawn.nodes[max(start - 1, 0)])
        return node if end == len(rows) else int(drawn.nodes[rows.searchsorted(rows[end], "right") - 1])
    level = (drawn.depth == drawn.depth[place]).nonzero()[0]
    index = int(level.searchsorted(place)) + (-1 if key == before else 1)
    return int(drawn.nodes[level[min(max(index, 0), len(level) - 1)]])
