"""Where an arrow key leads."""

from PySide6.QtCore import Qt

from gui.diagram.painting.scene import Scene

_TOP_DOWN = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Left, Qt.Key.Key_Right)
_LEFT_RIGHT = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down)


def node_towards(scene: Scene, place: int, key: int) -> int:
    """The parent, the child with most rows, or a neighbour on its level. Or else the node itself."""
    drawn, tree = scene.drawn, scene.tree
    up, down, before, _ = _LEFT_RIGHT if scene.layout.depth_axis == 0 else _TOP_DOWN
    node = int(drawn.nodes[place])
    if key == up:
        return int(drawn.nodes[drawn.parent[place]])
    if key == down:
        return max(tree.children(node), key=lambda child: tree.train.rows[child], default=node)
    level = (drawn.depth == drawn.depth[place]).nonzero()[0]
    index = int(level.searchsorted(place)) + (-1 if key == before else 1)
    return int(drawn.nodes[level[min(max(index, 0), len(level) - 1)]])
