"""What a user can choose about a diagram, on the screen or as a picture."""

from dataclasses import dataclass
from enum import StrEnum

from engine.errors import InputError
from engine.export.sizes import Size
from engine.notes import Wording
from engine.tree.folding import folds_to_rows, readable_folds
from engine.tree.tree import Tree

# Of an outline that scrolls, and of a figure that has a final size.
_MOST_ROWS, _MOST_ROWS_AT_A_SIZE = 100, 12

_TOO_LARGE = Wording("picture-too-large", "{reason}", command="The flags for that are --unfolded and --node.")

SMALLEST_TEXT = Wording("smallest-text", "{about}.")


class TooLargeError(InputError):
    """A picture that needs fewer nodes. The reason ends by saying so."""

    def __init__(self, reason: str) -> None:
        super().__init__(_TOO_LARGE(reason=reason))


class Layout(StrEnum):
    """How the nodes are placed."""

    DOWN = "top-down"
    RIGHT = "left-right"
    OUTLINE = "outline"
    ICICLE = "icicle"
    RADIAL = "radial"
    LAYERED = "layered"
    FORCE = "force"

    @property
    def words(self) -> str:
        return f"Tidy, {self}" if self.is_tidy else self.capitalize()

    @property
    def is_tidy(self) -> bool:
        return self in (Layout.DOWN, Layout.RIGHT)

    @property
    def has_cards(self) -> bool:
        return self not in (Layout.OUTLINE, Layout.ICICLE)

    @property
    def depth_axis(self) -> int | None:
        """0 if levels follow one another along x, 1 along y, None if there are no straight levels."""
        return {Layout.DOWN: 1, Layout.LAYERED: 1, Layout.RADIAL: None, Layout.FORCE: None}.get(self, 0)

    @property
    def most_nodes(self) -> int | None:
        """The limit of a layout that networkx makes."""
        return {Layout.LAYERED: 20_000, Layout.FORCE: 400}.get(self)


class CardPart(StrEnum):
    """What a card can show besides its prediction and its question."""

    SHARE = "share"
    BAR = "bar"
    ROWS = "rows"
    COUNTS = "counts"
    IMPURITY = "impurity"
    GAIN = "gain"
    REASON = "reason"
    NOTES = "notes"


ALL_CARD_PARTS = frozenset(CardPart)


class CardStyle(StrEnum):
    """The form of the cards."""

    RATE = "rate"
    DETAIL = "detail"
    # With a plot of the node's rows.
    DATA = "data"
    COMPACT = "compact"

    @property
    def meaning(self) -> str:
        return {
            CardStyle.RATE: "The rate or the mean, its bar and the rows.",
            CardStyle.DETAIL: "With the impurity and the gain.",
            CardStyle.DATA: "The split's column and its cut, and in a leaf the target.",
            CardStyle.COMPACT: "The rate or the mean and the rows, in the least room.",
        }[self]

    @property
    def parts(self) -> frozenset[CardPart]:
        """What a picture's cards show, unless others are chosen."""
        usual = frozenset({CardPart.SHARE, CardPart.BAR, CardPart.ROWS, CardPart.NOTES})
        learning = {CardPart.IMPURITY, CardPart.GAIN}
        return (usual | learning if self is CardStyle.DETAIL else usual) & self.possible_parts

    @property
    def possible_parts(self) -> frozenset[CardPart]:
        if self is CardStyle.COMPACT:
            return ALL_CARD_PARTS - {CardPart.BAR, CardPart.REASON}
        return ALL_CARD_PARTS - {CardPart.BAR} if self is CardStyle.DATA else ALL_CARD_PARTS


@dataclass(frozen=True)
class View:
    """How the window draws the tree. Projects store these names."""

    layout: Layout = Layout.DOWN
    aligns_leaves: bool = False
    cards: CardStyle = CardStyle.DETAIL
    class_counts: bool = False

    @property
    def further_parts(self) -> frozenset[CardPart]:
        """What cards show besides their style's own parts."""
        return frozenset({CardPart.COUNTS} if self.class_counts else ())


def usual_cards(size: Size | None) -> CardStyle:
    """At a final size, room goes to larger letters before the impurity and the gain."""
    return CardStyle.DETAIL if size is None else CardStyle.RATE


def usual_folds(tree: Tree, layout: Layout | None, size: Size | None = None) -> frozenset[int]:
    """Those that suit a view, until the user folds. Without a layout, a figure picks one that fits."""
    if layout is Layout.ICICLE:
        return frozenset()
    if layout is not None and layout.has_cards:
        return readable_folds(tree)
    return folds_to_rows(tree, _MOST_ROWS if size is None else _MOST_ROWS_AT_A_SIZE)


class Scope(StrEnum):
    """Which nodes a picture shows."""

    WHOLE = "whole"
    UNFOLDED = "unfolded"
    SUBTREE = "subtree"


class Colours(StrEnum):
    """A picture's theme."""

    LIGHT = "light"
    DARK = "dark"
    GREYS = "greys"


DPI_RANGE = (48, 1200)


@dataclass(frozen=True)
class PictureOptions:
    """What a picture shows, and at what size."""

    scope: Scope = Scope.WHOLE
    # The top node, unless the scope is the whole tree.
    node: int = 0
    # Without a layout or a style of cards, a figure with a size picks those that fit.
    layout: Layout | None = None
    # Whether a tidy layout puts all leaves on one baseline.
    aligns_leaves: bool = False
    cards: CardStyle | None = None
    # None leaves it to the style of the cards.
    figures: frozenset[CardPart] | None = None
    # Without one, a slide of the whole tree takes the proposed title.
    title: str | None = None
    legend: bool = True
    scores: bool = True
    # Whether notes are left to a document that sets them itself.
    notes_apart: bool = False
    colours: Colours = Colours.LIGHT
    # The user's own colours, as #rrggbb: of the classes in order, and of a scale's low and high ends.
    palette: tuple[str, ...] = ()
    # At 96 a card has its size on the screen.
    dpi: int = 192
    # None is as large as the picture.
    size: Size | None = None
    # Over pages of that size, or of A4.
    tiled: bool = False

    @property
    def top(self) -> int:
        return 0 if self.scope is Scope.WHOLE else self.node
