"""Putting a whole new tree or forest in a project: grown, optimised, recounted, or with sealed rows."""

from dataclasses import replace

from engine.analysis.evaluation import sealed_rows, seen_words
from engine.data.text import quoted
from engine.editing import growing, optimising, recount
from engine.editing.carrying import nodes_to_carry, with_descriptions
from engine.learning.fit import NOTHING_BETTER, fit_model, prepared_and_sorted
from engine.learning.forest.forest import Forest
from engine.learning.model import Model
from engine.learning.problem import prepare
from engine.learning.provisional import provisional_tree, takes_long
from engine.learning.sealing import seal_notes
from engine.notes import Note, Wording
from engine.progress import Progress
from engine.project.displays import displays_of, with_displays
from engine.project.in_force import in_force
from engine.project.operations.base import EDITING, Operation, Result, no_change, quick
from engine.project.operations.variants import keep_variant, with_import_kept, with_variant
from engine.project.project import Project

_GROWING = "grow"
_CAN_BE_UNDONE = Wording("replaced-edits", "Undo brings back the tree that you edited.")
_KEPT = Wording("kept-import", "The imported tree that you edited is kept as the variant {name}.")
_OPTIMISED = Wording("optimised", "Optimising found a tree with {size}, where there were {before}.")


def grow(provisional: bool = False) -> Operation:
    """If asked, it first publishes a large table's `Provisional` tree, which enters no project."""

    def step(project: Project, progress: Progress) -> Operation:
        table, settings = project.rows, project.settings
        if provisional and takes_long(table.rows, settings):
            # Sorting every row would hold the provisional tree up.
            problem = prepare(table, settings, project.seal)
            if first := provisional_tree(problem, progress):
                progress.publish(first)
        else:
            problem = prepared_and_sorted(table, settings, progress, project.seal)
        model = fit_model(problem, progress)
        progress.check()
        return _in_place_of_shown(f"Grow a tree for {project.settings.target}", model, project)

    return Operation("Growing", step, _GROWING)


def bare_root() -> Operation:
    def step(project: Project, _: Progress) -> Operation:
        root = growing.bare_root(project.rows, project.settings, project.seal)
        return _in_place_of_shown(label, root, project)

    label = "Start from a bare root"
    return Operation(label, step, _GROWING)


def _in_place_of_shown(label: str, model: Model, source: Project) -> Operation:
    """Measures stay, as do names and notes where they can. The model was grown from the project `source`."""
    # Here the work is still in the background.
    model = _measured_like(model, source.model)
    on_seal = seal_notes(model.data, source.seal)

    def start(project: Project, _: Progress) -> Operation:
        if project.model is None or not nodes_to_carry(project.model.tree):
            return finish(project.model, model, ())
        return Operation("Keeping names", carry, _GROWING)

    def carry(project: Project, progress: Progress) -> Operation:
        return finish(project.model, *with_descriptions(model, project.shown.tree, progress))

    def finish(earlier: Model | None, carried: Model, dropped: tuple[Note, ...]) -> Operation:
        def step(project: Project, _: Progress) -> Result | Operation:
            if project.model is not earlier:
                # It was edited meanwhile.
                return Operation(label, start)
            project = project.having_learned(model.data)
            kept = with_import_kept(project)
            made = with_displays(replace(kept, model=_measured_like(carried, earlier)), displays_of(project))
            if project.table is not source.table or project.settings != source.settings:
                made = in_force(made)
            seen = seen_words(model, [earlier] if earlier else [])
            resealed = [Note("sealed-rows-seen", seen)] if seen else []
            undo = [_CAN_BE_UNDONE()] if dropped or (earlier and earlier.edited) else []
            if kept is not project:
                undo = [_KEPT(name=quoted(kept.variants[-1].name))]
            return Result(made, (*dropped, *resealed, *on_seal, *model.notes, *undo))

        return Operation(label, step)

    return Operation(label, start)


def _measured_like(model: Model, earlier: Model | None) -> Model:
    return model if earlier is None else model.with_measures(earlier.measures)


def seal(share: float) -> Operation:
    """Grows the tree in view again without this share of the rows, as a variant."""

    def step(project: Project, progress: Progress) -> Operation:
        model = project.shown
        table, settings = model.data.table, replace(model.settings, sealed=share)
        known = project.seal_on(table)
        sealed = fit_model(prepared_and_sorted(table, settings, progress, known), progress)

        def keep(now: Project) -> Project:
            now = replace(now.having_learned(sealed.data), settings=replace(now.settings, sealed=share))
            return with_variant(now, "With sealed rows", sealed, show=True)

        return quick("Seal rows", keep, *seal_notes(sealed.data, known))

    return Operation("Growing", step, _GROWING)


def optimise_as_variant(original: Model, plan: optimising.OptimisePlan) -> Operation:
    def step(_: Project, progress: Progress) -> Operation:
        found = optimising.optimise(original, plan, progress)
        if found is None:
            return no_change(NOTHING_BETTER)
        return quick(
            "Keep variant Optimised",
            # If the user has moved on to another tree, that one stays in view.
            lambda project: with_variant(project, "Optimised", found, show=project.model is original),
            _OPTIMISED(size=found.tree.size_words, before=f"{len(original.tree.leaves):,}"),
        )

    return Operation("Optimising", step, "optimise")


def can_recount_on_all(model: Model) -> bool:
    return model.has_rows and (model.holdout is not None or model.settings.sealed > 0)


def recount_on_all(as_variant: bool = False) -> Operation:
    """It gives away how the tree does on the sealed rows, so it is a look at them."""

    def step(project: Project, _: Progress) -> Operation:
        placing = set_recounted("all rows", recount.recount_on_all(project.shown), as_variant)
        if not (rows := sealed_rows(project.shown)):
            return placing
        seen = f"Recounted on all rows, with the {rows:,} sealed ones"
        return Operation(placing.label, lambda now, _: placing(now.with_opening(seen)))

    return Operation("Recounting", step, EDITING)


def set_recounted(rows: str, model: Model, as_variant: bool = False) -> Operation:
    """`rows` names what the model was counted on."""
    name = f"Recounted on {rows}"

    def put(project: Project) -> Project:
        # A recount may have had to name the event.
        is_alike = project.settings.target == model.settings.target
        settings = replace(project.settings, event=model.settings.event) if is_alike else project.settings
        return replace(project, model=model, settings=settings)

    return keep_variant(name, model, show=True) if as_variant else quick(name, put, *model.notes)


def set_forest(label: str, forest: Forest | None) -> Operation:
    def put(project: Project) -> Project:
        if forest is not None and forest.has_rows:
            project = project.having_learned(forest.data)
        return with_displays(replace(project, forest=forest), displays_of(project))

    return quick(label, put)
