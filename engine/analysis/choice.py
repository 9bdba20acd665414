"""Why the split in use is not the top candidate."""

from engine.learning.growth.candidates import Candidate
from engine.learning.model import Model
from engine.settings import Algorithm, CutSearch, Pruning


def choice_words(model: Model, node: int, found: list[Candidate]) -> str:
    """One line. Empty for a leaf, and where the split in use is the first of the node's candidates."""
    tree, settings, split = model.tree, model.settings, model.tree.split(node)
    if split is None or not found or split == found[0].split:
        return ""
    rows, top = tuple(tree.train.rows[tree.children(node)].tolist()), found[0]
    same = [at for at, one in enumerate(found) if one.split.column == split.column and one.rows == rows]
    if same and same[0] == 0:
        return ""
    if tree.annotation(node).split_by_hand:
        reason = "it was made by hand"
    elif same and all(one.tied for one in found[1 : same[0] + 1]):
        reason = "the two tie"
    elif split.column in model.excluded:
        reason = "its column was left out after it was made"
    elif model.maker and not model.edited:
        reason = f"it was chosen by {model.maker.name}"
    elif model.edited:
        reason = "the learner weighs more than this list, and edits may have changed the rows here"
    elif model.grown_by:
        reason = f"it was chosen by {model.learner_name}, before the settings changed"
    elif settings.optimise:
        reason = "optimising judged it together with the splits below it"
    elif any(each.column == tree.columns[top.split.column].name for each in settings.monotone):
        reason = "the top one's column must stay monotone"
    elif settings.algorithm is Algorithm.AUTO:
        reason = "it was chosen on smoothed targets, which chance and outliers sway less"
    elif settings.splitter is CutSearch.RANDOM:
        reason = "the splitter tries one random cut of each column"
    elif settings.prune is Pruning.REDUCED_ERROR:
        reason = "it was chosen without the rows that were set apart for pruning"
    elif settings.algorithm is Algorithm.C45:
        reason = "C4.5 passes over gains below the average, and pruning can raise a split from below"
    else:
        reason = "it was chosen on other rows or under other limits"
    return f"The split in use is not the top candidate: {reason}."
