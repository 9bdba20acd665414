"""The choices that go with an export."""

from collections.abc import Callable
from dataclasses import dataclass, field

from engine.analysis.row_report import Explanation
from engine.analysis.rules import ALL_RULES, RuleFilter
from engine.analysis.swap_set import OldPolicy
from engine.export.code.sql.dialects import DEFAULT_DIALECT, DEFAULT_TABLE
from engine.export.pictures import PictureOptions
from engine.learning.model import Model
from engine.tree.scale import NodeScale


@dataclass(frozen=True)
class ExportOptions:
    """The options of every format. A writer reads those that concern it."""

    dialect: str = DEFAULT_DIALECT
    table: str = DEFAULT_TABLE
    # Whether code gives the segment's name and the event's probability too.
    with_segment: bool = False
    keep: RuleFilter = ALL_RULES
    picture: PictureOptions = field(default_factory=PictureOptions)
    # The nodes that a picture of what is unfolded ends at.
    folded: frozenset[int] = frozenset()
    # What a picture is coloured by, if not by the prediction.
    colouring: Callable[[Model], NodeScale | None] | None = None
    # What slides give the swap set against.
    against: OldPolicy | None = None
    # One row, to be drawn in place of the tree.
    explained: Explanation | None = None


USUAL = ExportOptions()
