"""Every setting, declared once. The panel, the flags, the project file and tuning all read this."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import Any

from engine.errors import InputError
from engine.notes import Wording

# Below this many rows, a holdout or folds would take too much from the tree and say too little.
SMALL_TABLE = 50
# The recommended learner has its own way of doing these, so choosing one is choosing CART.
METHOD = ("criterion", "splitter", "prune", "prune_rule", "prune_by")
# One field and one flag take both.
LEAF_SIZE = ("min_leaf", "min_leaf_share")
# Each names one column, or none.
COLUMN_SETTINGS = ("weight", "holdout_group", "holdout_time")
_OUT_OF_RANGE = Wording(
    "setting-out-of-range", "{label} must be at least {limits}: {value}.", command="It is set by {flag}."
)


class Algorithm(StrEnum):
    """The learners."""

    AUTO = "auto"
    CART = "cart"
    ID3 = "id3"
    C45 = "c45"
    CHAID = "chaid"


class Criterion(StrEnum):
    """How a split is judged."""

    GINI = "gini"
    ENTROPY = "entropy"
    GAIN_RATIO = "gain-ratio"
    CHI_SQUARE = "chi-square"
    MSE = "mse"


class CutSearch(StrEnum):
    """Which cuts of a column are tried."""

    BEST = "best"
    RANDOM = "random"


class Pruning(StrEnum):
    """How a grown tree is cut back."""

    NONE = "none"
    CV = "cv"
    REDUCED_ERROR = "reduced-error"
    PESSIMISTIC = "pessimistic"
    COMPLEXITY = "complexity"


class PruneRule(StrEnum):
    """Which size is taken from the cross-validated errors."""

    ONE_SE = "one-se"
    MINIMUM = "minimum"


class PruneBy(StrEnum):
    """The error that sizes are compared by: the Brier score, or the cost of mistakes."""

    PROBABILITY = "probability"
    COST = "cost"


class Direction(StrEnum):
    """The way in which the event's rate, or the mean, may move as a column rises."""

    UP = "up"
    DOWN = "down"


_CHOICE_NAMES = {
    "auto": "Recommended",
    "cart": "CART",
    "id3": "ID3",
    "c45": "C4.5",
    "chaid": "CHAID",
    "mse": "Squared error",
    "gain-ratio": "Gain ratio",
    "cv": "Cross-validated",
    "reduced-error": "Reduced error",
    "complexity": "By complexity (cp)",
    "one-se": "One standard error",
    "probability": "Probabilities",
}


def choice_name(choice: StrEnum) -> str:
    return _CHOICE_NAMES.get(choice, choice.capitalize())


@dataclass(frozen=True)
class Cost:
    """What it costs to predict one class for a row of another. Mistakes that are not listed cost 1."""

    actual: str
    predicted: str
    cost: float


@dataclass(frozen=True)
class Monotone:
    """With the other columns fixed, the rate or the mean moves only one way as this column rises."""

    column: str
    direction: Direction


@dataclass(frozen=True)
class About:
    """What a setting is called, and the values that it takes."""

    label: str
    help: str
    # int, float, bool, str (a column, a class or a condition), Cost, Monotone, or a StrEnum of choices.
    type: type
    low: float = -math.inf
    high: float = math.inf
    repeats: bool = False


def _setting(default: object, about: About) -> Any:
    return field(default=default, metadata={"about": about})


@dataclass(frozen=True)
class Settings:
    """How a tree is learned. None leaves a setting to the algorithm and the table; see `resolved`."""

    target: str = _setting("", About("Predict", "The column to explain.", str))
    # If none is given, __post_init__ chooses.
    algorithm: Algorithm = _setting(
        None,
        About(
            "Algorithm", "The learner. Naming a criterion, a splitter or a pruning makes it CART.", Algorithm
        ),
    )
    event: str | None = _setting(
        None, About("Event", "The class whose rate is shown. Of two classes, by default the rarer.", str)
    )
    criterion: Criterion | None = _setting(None, About("Criterion", "How a split is judged.", Criterion))
    splitter: CutSearch = _setting(
        CutSearch.BEST, About("Splitter", "Try every cut, or one random cut for each column.", CutSearch)
    )
    max_depth: int | None = _setting(
        None, About("Maximum depth", "No node is deeper than this. The root has depth 0.", int, 0, 10**9)
    )
    max_leaves: int | None = _setting(
        None,
        About("Maximum leaves", "Grow the best splits first, and stop at this many leaves.", int, 1, 10**9),
    )
    min_split: int | None = _setting(
        None, About("Minimum rows to split", "A node with fewer rows than this is not split.", int, 2, 10**9)
    )
    min_leaf: int | None = _setting(
        None,
        About(
            "Minimum rows in a leaf",
            "A branch needs at least this many rows, or a share of the training rows, such as 3%.",
            int,
            1,
            10**9,
        ),
    )
    # It is typed as `min_leaf`, and gives that its value where it has none.
    min_leaf_share: float | None = _setting(
        None, About("Minimum share in a leaf", "The same as a share of the training rows.", float, 0, 1)
    )
    monotone: tuple[Monotone, ...] = _setting(
        (),
        About(
            "Monotone",
            "As this column rises, the event's rate or the mean only goes up, or only down.",
            Monotone,
            repeats=True,
        ),
    )
    min_gain: float = _setting(
        0.0, About("Minimum gain", "A split must lower the node's impurity by at least this.", float, 0)
    )
    prune: Pruning | None = _setting(None, About("Pruning", "How the grown tree is cut back.", Pruning))
    folds: int = _setting(10, About("Folds", "The number of parts in cross-validation.", int, 2, 100))
    prune_rule: PruneRule | None = _setting(
        None,
        About("Size rule", "Keep the best size, or the smallest within a standard error of it.", PruneRule),
    )
    prune_by: PruneBy | None = _setting(
        None, About("Judge size by", "The error of the probabilities, or the cost of mistakes.", PruneBy)
    )
    complexity: float = _setting(
        0.0001,
        About(
            "Complexity (cp)",
            "Cost-complexity pruning keeps no split that removes less than this share of the root's error.",
            float,
            0,
            1,
        ),
    )
    confidence: float = _setting(
        0.25, About("Confidence", "For pessimistic pruning. Lower values prune more.", float, 0.0001, 0.5)
    )
    significance: float = _setting(
        0.05, About("Significance", "The p-value at which CHAID merges and splits.", float, 1e-12, 1)
    )
    optimise: bool = _setting(
        False, About("Optimise", "After growing, search for a smaller or a more accurate tree.", bool)
    )
    effort: int = _setting(
        30, About("Effort", "The changes that optimising tries at each size of tree.", int, 1, 100_000)
    )
    holdout: float | None = _setting(
        None, About("Holdout", "The share of rows that is kept back as a test set.", float, 0, 0.9)
    )
    holdout_group: str | None = _setting(
        None, About("Keep together", "Rows that share this column's value stay on one side of a test.", str)
    )
    holdout_time: str | None = _setting(
        None, About("Hold out latest", "Hold out the latest rows by this date or number.", str)
    )
    holdout_where: tuple[str, ...] = _setting(
        (),
        About(
            "Hold out where",
            "Hold out the rows that meet a condition, such as 'set = test'.",
            str,
            repeats=True,
        ),
    )
    sealed: float = _setting(
        0.0, About("Sealed share", "A further share of rows that is scored only on request.", float, 0, 0.5)
    )
    seed: int = _setting(0, About("Seed", "Fixes everything that is random.", int, 0, 2**31 - 1))
    weight: str | None = _setting(None, About("Weight", "A column that gives each row's weight.", str))
    balance: bool = _setting(False, About("Balance classes", "Give every class the same total weight.", bool))
    costs: tuple[Cost, ...] = _setting(
        (), About("Cost", "The cost of one kind of mistake. Others cost 1.", Cost, repeats=True)
    )
    ignore: tuple[str, ...] = _setting((), About("Ignore", "Leave this column out.", str, repeats=True))
    use: tuple[str, ...] = _setting(
        (), About("Use", "Use this column although it was set aside.", str, repeats=True)
    )
    where: tuple[str, ...] = _setting(
        (), About("Rows", "Keep only rows that meet a condition, such as 'age >= 30'.", str, repeats=True)
    )

    def __post_init__(self) -> None:
        if not self.algorithm:
            object.__setattr__(self, "algorithm", Algorithm.CART if self.names_method else Algorithm.AUTO)
        for name, about in ABOUT.items():
            value = getattr(self, name)
            if about.type in (int, float) and value is not None and not about.low <= value <= about.high:
                upper = (
                    "" if about.high >= 10**9 and not value > about.high else f" and at most {about.high:,}"
                )
                limits = f"{about.low}{upper}"
                raise InputError(
                    _OUT_OF_RANGE(label=about.label, limits=limits, value=value, flag=flag(name))
                )
        if any(not 0 <= entry.cost <= 1e15 for entry in self.costs):
            raise InputError("A cost must be a number from 0 to 1e15.")

    @property
    def names_method(self) -> bool:
        return any(getattr(self, name) != getattr(Settings, name) for name in METHOD)

    @property
    def named_columns(self) -> tuple[str, ...]:
        single = (getattr(self, name) for name in ("target", *COLUMN_SETTINGS))
        return (*filter(None, single), *self.ignore, *self.use, *(each.column for each in self.monotone))

    def with_columns(self, renamed: Callable[[str], str | None]) -> Settings:
        """With each column but the target under the name that `renamed` gives it, or dropped for None."""
        single: dict[str, Any] = {
            name: renamed(column) for name in COLUMN_SETTINGS if (column := getattr(self, name))
        }
        return replace(
            self,
            ignore=tuple(filter(None, map(renamed, self.ignore))),
            use=tuple(filter(None, map(renamed, self.use))),
            monotone=tuple(
                Monotone(name, each.direction) for each in self.monotone if (name := renamed(each.column))
            ),
            **single,
        )

    def without_auto(self) -> Settings:
        """With CART in place of the recommended learner, as forests and tuning have by default."""
        return replace(self, algorithm=Algorithm.CART) if self.algorithm is Algorithm.AUTO else self

    def resolved(
        self, classes: int, rows: int, has_rare_class: bool = False, training_rows: int | None = None
    ) -> Settings:
        """With the algorithm's usual defaults for a table of this size. Refuses what makes no sense.

        `classes` is 0 for a number.
        """
        if self.algorithm is Algorithm.AUTO:
            _check_recommended(self)
            if rows < SMALL_TABLE:
                return self.without_auto().resolved(classes, rows, has_rare_class, training_rows)
        usual = _usual(self, classes, rows, has_rare_class)
        if self.min_leaf is None and self.min_leaf_share is not None:
            if training_rows is None:
                holdout = usual["holdout"] if self.holdout is None else self.holdout
                training_rows = round(rows * (1 - holdout - self.sealed))
            # In floating point, 7% of 100 is just over 7.
            least = max(1, math.ceil(round(self.min_leaf_share * training_rows, 6)))
            return replace(self, min_leaf=least).resolved(classes, rows, has_rare_class)
        settings = replace(self, **{name: usual[name] for name in usual if getattr(self, name) is None})
        _check_combination(settings, classes > 0)
        return settings


ABOUT: dict[str, About] = {setting.name: setting.metadata["about"] for setting in fields(Settings)}


def flag(name: str) -> str:
    return "--" + {"costs": "cost", "min_leaf_share": "min_leaf"}.get(name, name).replace("_", "-")


def _usual(settings: Settings, classes: int, rows: int, has_rare_class: bool) -> dict[str, Any]:
    has_classes, small = classes > 0, rows < SMALL_TABLE
    # With this many rows a standard error is slight, and the lowest error costs many leaves for nothing.
    is_ample = rows >= (100_000 if has_rare_class else 10_000)
    # No leaf may ever predict a rare class, so counting mistakes would miss all that is known of it.
    # A fixed price is rpart's cp, though, which always counts mistakes.
    counts_mistakes = has_classes and (not has_rare_class or settings.prune is Pruning.COMPLEXITY)
    usual: dict[str, Any] = {
        "criterion": Criterion.GINI,
        "min_split": 2,
        "min_leaf": 1,
        "prune": Pruning.NONE,
        "prune_rule": PruneRule.MINIMUM if has_classes and not is_ample else PruneRule.ONE_SE,
        "prune_by": PruneBy.COST if settings.costs or counts_mistakes else PruneBy.PROBABILITY,
        "holdout": 0.0 if small else 0.25,
    }
    match settings.algorithm:
        case Algorithm.AUTO:
            # Each class needs leaves of its own, so their size goes by the rows of one class.
            least = max(3, min(10, 2 * rows // max(2, classes) // 125))
            usual.update(prune=Pruning.CV, prune_by=PruneBy.PROBABILITY, min_leaf=least)
        case Algorithm.CART if not small:
            usual.update(prune=Pruning.CV)
            if settings.prune in (None, Pruning.CV):
                usual.update(min_leaf=2 if has_classes else 5)
        case Algorithm.ID3:
            usual.update(criterion=Criterion.ENTROPY)
        case Algorithm.C45:
            usual.update(criterion=Criterion.GAIN_RATIO, min_leaf=2, prune=Pruning.PESSIMISTIC)
        case Algorithm.CHAID:
            child = settings.min_leaf or max(1, min(50, rows // 20))
            usual.update(criterion=Criterion.CHI_SQUARE, max_depth=3, min_leaf=child, min_split=2 * child)
    if not has_classes:
        usual.update(criterion=Criterion.MSE)
    return usual


def _check_recommended(settings: Settings) -> None:
    heeded = (
        None,
        Criterion.GINI,
        Criterion.MSE,
        CutSearch.BEST,
        Pruning.CV,
        *PruneRule,
        PruneBy.PROBABILITY,
    )
    for name in METHOD:
        if (value := getattr(settings, name)) not in heeded:
            raise InputError(
                f"The recommended learner cannot have “{ABOUT[name].label}” set to {choice_name(value)}. "
                "Choose CART for that."
            )


def _check_combination(settings: Settings, has_classes: bool) -> None:
    assert settings.criterion is not None
    algorithm, criterion = choice_name(settings.algorithm), choice_name(settings.criterion)
    if has_classes and settings.criterion is Criterion.MSE:
        raise InputError(f"Squared error needs a number to predict, and {settings.target!r} holds classes.")
    if not has_classes:
        needs_classes = {
            algorithm: settings.algorithm in (Algorithm.ID3, Algorithm.C45),
            criterion: settings.criterion is not Criterion.MSE,
            "Pessimistic pruning": settings.prune is Pruning.PESSIMISTIC,
            "Balancing": settings.balance,
            "An event": settings.event is not None,
            "A cost of mistakes": bool(settings.costs) or settings.prune_by is PruneBy.COST,
        }
        for name, chosen in needs_classes.items():
            if chosen:
                raise InputError(
                    f"{name} needs classes, and {settings.target!r} holds numbers. "
                    "Choose otherwise, or make that column a category."
                )
    if settings.algorithm is Algorithm.CHAID:
        if settings.criterion not in (Criterion.CHI_SQUARE, Criterion.MSE):
            raise InputError(f"CHAID merges and splits by significance tests, so it cannot use {criterion}.")
        if settings.splitter is CutSearch.RANDOM:
            raise InputError("CHAID merges values and does not search cuts, so it has no random splitter.")
    if settings.algorithm is Algorithm.C45:
        if settings.criterion not in (Criterion.GAIN_RATIO, Criterion.ENTROPY):
            raise InputError(f"C4.5 corrects its gains in bits, so it cannot use {criterion}.")
        if settings.splitter is CutSearch.RANDOM:
            raise InputError(
                "C4.5 charges each number for trying all its cuts, so it has no random splitter."
            )
    if settings.monotone and settings.algorithm not in (Algorithm.AUTO, Algorithm.CART):
        raise InputError(f"{algorithm} cannot keep a column monotone. The recommended learner and CART can.")
    if settings.monotone and settings.optimise:
        raise InputError("Optimising cannot keep a column monotone.")
    if (settings.holdout or 0) + settings.sealed > 0.9:
        raise InputError("The holdout and the sealed share must leave a tenth of the rows to train on.")
