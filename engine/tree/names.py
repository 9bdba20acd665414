"""What a node is called, and what else the user has said of it. The results are plain text."""

from engine.tree.tree import Tree


def node_name(tree: Tree, node: int) -> str:
    """The user's name for it, or nothing."""
    return tree.annotations[node].name if node in tree.annotations else ""


def node_title(tree: Tree, node: int) -> str:
    """For a heading: its name, or "Node 7"."""
    return node_name(tree, node) or f"Node {node}"


def node_mention(tree: Tree, node: int) -> str:
    """For a sentence: its name in quotes, or "node 7"."""
    name = node_name(tree, node)
    return f"“{name}”" if name else f"node {node}"


def named_nodes(tree: Tree) -> list[int]:
    """The current nodes that have a name, in order of id."""
    return [node for node in sorted(tree.remarks) if node in tree and node_name(tree, node)]


def description(tree: Tree, node: int) -> dict[str, str | bool]:
    """What a file carries of the user's work on a node, under the keys that files use."""
    annotation = tree.annotation(node)
    return {"name": annotation.name, "note": annotation.note, "overridden": tree.is_overridden(node)}


def described_nodes(tree: Tree) -> list[int]:
    """The current nodes whose `description` says anything, in order of id."""
    return [
        node for node in sorted(tree.annotations) if node in tree and any(description(tree, node).values())
    ]
