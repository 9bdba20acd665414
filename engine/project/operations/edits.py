"""Edits of the tree in view. Each that is declared with `@edit` is a flag of `treewright edit`."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Generic, ParamSpec

from engine.data.text import counted
from engine.editing import annotating, assigning, growing, optimising, pruning, rounding
from engine.editing.effect import changed_actions
from engine.editing.sizing import Sizes
from engine.editing.splitting import Below, split_words, with_split
from engine.learning.fit import NOTHING_BETTER
from engine.learning.model import Model
from engine.notes import Note, Wording
from engine.progress import Progress
from engine.project.operations.base import EDITING, Operation, Result, no_change, quick, set_model, with_model
from engine.project.project import Project
from engine.tree.split import Split
from engine.tree.tree import Tree

Values = ParamSpec("Values")
Suits = Callable[[Model, int], object]

_NEAREST_SIZE = Wording("nearest-size", "The nearest size to {asked} leaves that pruning gives is {leaves}.")
_OTHER_ACTIONS = Wording("other-actions", "{edit} gives {rows} another action.")
_ROUNDED = Wording("rounded", "Rounded {moved} of {cuts}: {some}.")
_NOTHING_TO_ROUND = Wording(
    "nothing-to-round", "No cut from node {node} down has a rounder value that costs next to nothing."
)
_CUTS_NAMED = 5
_NOTHING_TO_MERGE = Wording(
    "nothing-to-merge", "No sibling leaves have the same class, name, note and action."
)


@dataclass(frozen=True)
class Edit(Generic[Values]):
    """A kind of edit. Calling it with its values, such as a node, gives the operation."""

    flag: str
    # What follows the flag. NODE and N are whole numbers, and the rest are texts.
    words: tuple[str, ...]
    help: str
    # Whether it is worth offering at a node, which is the root for an edit of the whole tree.
    # This must be quick, so the edit itself may still refuse.
    suits: Suits
    operation: Callable[Values, Operation]

    def __call__(self, *values: Values.args, **options: Values.kwargs) -> Operation:
        return self.operation(*values, **options)


EDITS: dict[str, Edit[...]] = {}


def edit(
    usage: str, help: str, suits: Suits = lambda model, node: True
) -> Callable[[Callable[Values, Operation]], Edit[Values]]:
    def declare(operation: Callable[Values, Operation]) -> Edit[Values]:
        flag, *words = usage.removeprefix("--").split()
        EDITS[flag] = made = Edit(flag, tuple(words), help, suits, operation)
        return made

    return declare


def _at_once(label: str, make: Callable[[Model], Model]) -> Operation:
    return quick(label, lambda project: with_model(project, make(project.shown)))


def _over_rows(label: str, make: Callable[[Model, Progress], Model], details: Hashable = None) -> Operation:
    def step(project: Project, progress: Progress) -> Operation:
        made = make(project.shown, progress)
        return set_model(label, made, *_action_notes(project.shown, made, "The new split"))

    return Operation(label, step, EDITING, details)


def _action_notes(before: Model, after: Model, edit: str) -> list[Note]:
    moved = changed_actions(before, after)
    return [_OTHER_ACTIONS(edit=edit, rows=counted(moved, "row"))] if moved else []


def _is_unlocked(model: Model, node: int) -> bool:
    return not model.tree.annotation(node).locked


def _is_free(model: Model, node: int) -> bool:
    return annotating.lock_within(model.tree, node) is None


def _has_pruned_below(model: Model, node: int) -> bool:
    return not model.tree.is_current[model.tree.shape.subtree(node)].all() and _is_unlocked(model, node)


def _can_grow(model: Model, node: int) -> bool:
    is_open = not model.tree.is_leaf[node] or _is_unlocked(model, node)
    return model.has_rows and is_open and bool(model.tree.estimates.impurity[node] > 0)


def can_split(model: Model, node: int) -> bool:
    return model.has_rows and model.tree.train.rows[node] > 1 and _is_unlocked(model, node)


@edit(
    "--prune NODE",
    "make the node a leaf",
    lambda model, node: not model.tree.is_leaf[node] and _is_free(model, node),
)
def prune(node: int) -> Operation:
    return _at_once(f"Prune node {node}", lambda model: pruning.prune(model, node))


@edit(
    "--restore NODE",
    "bring back what was pruned at this leaf",
    lambda model, node: pruning.can_restore(model.tree, node) and _is_unlocked(model, node),
)
def restore(node: int) -> Operation:
    return _at_once(f"Restore node {node}", lambda model: pruning.restore(model, node))


@edit("--restore-all NODE", "bring back everything that was pruned below the node", _has_pruned_below)
def restore_all(node: int) -> Operation:
    return _at_once(f"Restore all below node {node}", lambda model: pruning.restore_all(model, node))


@edit("--leaves N", "prune or restore to at most N leaves, keeping locks, actions and edits by hand")
def resize(leaves: int, sizes: Sizes | None = None) -> Operation:
    """`sizes` are those of the tree in view, from a slider, whose present size changes nothing."""

    def step(project: Project, _: Progress) -> Operation:
        if sizes and leaves == len(project.shown.tree.leaves):
            return set_model(label, project.shown)
        resized = (sizes or Sizes.of(project.shown)).resized(project.shown, leaves)
        made = len(resized.tree.leaves)
        notes = [_NEAREST_SIZE(asked=f"{leaves:,}", leaves=f"{made:,}")] if made < leaves else []
        return set_model(label, resized, *notes)

    label = f"Resize to {counted(leaves, 'leaf', 'leaves')}"
    return Operation(label, step)


@edit("--prune-weakest", "prune the split that does least", lambda model, root: not model.tree.is_leaf[root])
def prune_weakest() -> Operation:
    return _at_once("Prune the weakest split", pruning.prune_weakest)


@edit(
    "--add-best",
    "add the split that does most",
    lambda model, _: model.tree.estimates.impurity[model.tree.leaves].any(),
)
def add_best(keeps_limits: bool = False) -> Operation:
    return _over_rows(
        "Add the best next split",
        lambda model, progress: growing.add_best_split(model, progress, keeps_limits),
    )


@edit(
    "--merge",
    "join sibling leaves that have the same class, name, note and action",
    lambda model, _: model.tree.classes,
)
def merge() -> Operation:
    def step(project: Project, _: Progress) -> Operation:
        merged = pruning.merge_same_class(project.shown)
        return set_model(label, merged, *([_NOTHING_TO_MERGE()] if merged is project.model else []))

    label = "Merge leaves of the same class"
    return Operation(label, step, EDITING)


def split(tree: Tree, node: int, split: Split, below: Below) -> Operation:
    return _over_rows(
        f"Split node {node}: {split_words(tree, split)}",
        lambda model, progress: with_split(model, node, split, below, progress),
        (split, below),
    )


@edit("--grow-level NODE", "split the leaf, or every leaf below the node, once", _can_grow)
def grow_level(node: int, keeps_limits: bool = False) -> Operation:
    return _over_rows(
        f"Grow one level at node {node}",
        lambda model, progress: growing.grow_level(model, node, progress, keeps_limits),
    )


@edit(
    "--grow NODE",
    "grow a subtree from the node, by the tree's settings",
    lambda model, node: _can_grow(model, node) and _is_free(model, node),
)
def grow_subtree(node: int, keeps_limits: bool = False) -> Operation:
    return _over_rows(
        f"Grow from node {node}",
        lambda model, progress: growing.grow_subtree(model, node, progress, keeps_limits),
    )


@edit("--optimise NODE", "search for a better subtree of the same size")
def optimise(node: int) -> Operation:
    def step(project: Project, progress: Progress) -> Operation:
        plan = optimising.OptimisePlan(node, keeps_size=True, effort=project.shown.settings.effort)
        found = optimising.optimise(project.shown, plan, progress)
        return set_model(f"Optimise node {node}", found) if found else no_change(NOTHING_BETTER)

    return Operation("Optimising", step, EDITING, node)


@edit(
    "--round NODE",
    "move every cut of the subtree to the roundest value that costs next to nothing",
    lambda model, node: model.has_rows and rounding.has_roundable(model.tree, node),
)
def round_cuts(node: int) -> Operation:
    def step(project: Project, progress: Progress) -> Operation:
        model = project.shown
        made = rounding.rounded(model, node, progress)
        if made is model:
            return set_model(label, model, _NOTHING_TO_ROUND(node=node))
        moved, cuts = rounding.moved_cuts(model.tree, made.tree, node)
        some = "; ".join(moved[:_CUTS_NAMED]) + (" and more" if len(moved) > _CUTS_NAMED else "")
        said = _ROUNDED(moved=f"{len(moved):,}", cuts=counted(cuts, "cut"), some=some)
        return set_model(label, made, said, *_action_notes(model, made, "Rounding"))

    label = f"Round the cuts from node {node}"
    return Operation(label, step, EDITING)


def describe(node: int, name: str | None = None, note: str | None = None) -> Operation:
    return _at_once(f"Describe node {node}", lambda model: annotating.described(model, node, name, note))


@edit("--name NODE TEXT", "name the node; '' removes the name")
def name(node: int, text: str) -> Operation:
    return describe(node, name=text)


@edit("--note NODE TEXT", "attach a note; '' removes it")
def note(node: int, text: str) -> Operation:
    return describe(node, note=text)


@edit(
    "--override NODE VALUE",
    "make the leaf predict this class or number; '' brings back its own",
    lambda model, node: model.tree.is_leaf[node],
)
def override(node: int, prediction: str) -> Operation:
    return _at_once(
        f"Override node {node}" if prediction else f"Remove the override of node {node}",
        lambda model: annotating.overridden(model, node, prediction or None),
    )


def assign(nodes: Sequence[int], name: str, colour: str | None = None) -> Operation:
    """To the leaves at or below the nodes. An empty name removes their actions."""
    where = f"node {nodes[0]}" if len(nodes) == 1 else counted(len(nodes), "node")
    return _at_once(
        f"Assign “{name.strip()}” to {where}" if name.strip() else f"Remove the action of {where}",
        lambda model: assigning.assigned(model, nodes, name, colour),
    )


def with_one_action(node: int, name: str, operation: Operation) -> Operation:
    """As one step: the node's leaves get the action, and the operation follows."""

    def step(project: Project, progress: Progress) -> Result | Operation:
        return operation.step(assign([node], name)(project).project, progress)

    kept = f"as “{name}”" if name else "with no action"
    return Operation(f"{operation.label} {kept}", step, operation.job, operation.details)


@edit("--action NODE NAME", "give the leaf, or every leaf below the node, an action; '' removes it")
def action(node: int, name: str) -> Operation:
    return assign([node], name)


@edit("--lock NODE", "keep the node through later edits")
def lock(node: int) -> Operation:
    return _at_once(f"Lock node {node}", lambda model: annotating.with_lock(model, node, True))


@edit("--unlock NODE", "remove the lock")
def unlock(node: int) -> Operation:
    return _at_once(f"Unlock node {node}", lambda model: annotating.with_lock(model, node, False))
