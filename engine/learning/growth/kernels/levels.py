"""Putting grown nodes in level order."""

from engine.arrays import Ints
from engine.jit import kernel
from engine.learning.growth.kernels.layout import SPLIT, Records
from engine.learning.growth.kernels.prefetch import prefetch

_AHEAD = 16
# The rows of the result.
FIELDS = (
    *("parent", "first_child", "branches", "column", "blank", "unseen", "saw_blanks"),
    *("key_start", "key_count", "start", "end", "stop"),
)


@kernel
def in_level_order(
    nodes: Records, features: Ints, order: Ints, fields: Ints, key_order: Ints
) -> tuple[int, int]:
    """Fills a column of `fields` for each node, but none for what is below a leaf. Returns the counts.

    `key_order` gets the places of their keys, in the same order.
    """
    order[0], fields[0, 0] = 0, -1
    count, index, key_count = 1, 0, 0
    while index < count:
        ahead = order[min(index + _AHEAD, count - 1)]
        prefetch(nodes, ahead)
        prefetch(nodes, ahead + 1)
        node = nodes[order[index]]
        if node.stop == SPLIT:
            own = (
                count,
                node.branches + 0,
                features[node.column] + 0,
                node.blank + 0,
                node.unseen + 0,
                node.saw_blanks + 0,
            )
            span = (key_count, node.key_count + 0)
            for key in range(node.key_start, node.key_start + node.key_count):
                key_order[key_count] = key
                key_count += 1
        else:
            own, span = (0, 0, -1, 0, 0, 0), (0, 0)
        for field, value in enumerate((*own, *span, node.start + 0, node.end + 0, node.stop + 0)):
            fields[field + 1, index] = value
        for branch in range(own[1]):
            order[count], fields[0, count] = node.first_child + branch, index
            count += 1
        index += 1
    return count, key_count
