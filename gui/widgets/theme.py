"""Colours and type, in a light and a dark theme."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from functools import cache
from string import Template

from PySide6.QtGui import QColor, QFont, QFontDatabase, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from resources import FOLDER

FAMILY = "Inter"


@dataclass(frozen=True)
class Theme:
    """The application's colours, by what they are for."""

    is_dark: bool
    panel: str
    canvas: str
    card: str
    border: str
    text: str
    muted: str
    # Disabled text, and marks that should not draw the eye.
    faint: str
    accent: str
    on_accent: str
    accent_soft: str
    warning: str
    # The first eight of these follow Okabe and Ito's hues, which colour-blind readers can tell apart.
    classes: tuple[str, ...]
    # A user's own colours for a scale, from low to high.
    scale: tuple[str, ...] = ()
    # For a black and white printer: marks can differ only in lightness.
    is_grey: bool = False

    def class_colour(self, position: int) -> QColor:
        laps, place = divmod(position, len(self.classes))
        return QColor(self.classes[place]).darker((100, 135, 80)[laps % 3])


LIGHT = Theme(
    is_dark=False,
    panel="#ffffff",
    canvas="#f4f5f8",
    card="#ffffff",
    border="#d9dde5",
    text="#1c2230",
    muted="#636c7e",
    faint="#a6adbb",
    accent="#5a48d6",
    on_accent="#ffffff",
    accent_soft="#eeebfd",
    warning="#a85b00",
    classes=(
        "#e08a2b",
        "#2b7bbd",
        "#129c76",
        "#c873a4",
        "#56b4e9",
        "#c9501a",
        "#b8a81c",
        "#6b7280",
        "#8a4fbf",
        "#7fb83a",
        "#a8284f",
        "#7a5230",
    ),
)
DARK = Theme(
    is_dark=True,
    panel="#1d212b",
    canvas="#14171e",
    card="#252a36",
    border="#383f4f",
    text="#e8ebf2",
    muted="#9aa3b5",
    faint="#5f687b",
    accent="#9486f7",
    on_accent="#14171e",
    accent_soft="#2f2c52",
    warning="#f0b35a",
    classes=(
        "#eda04a",
        "#4f9bdc",
        "#2dbd94",
        "#dc8fbb",
        "#8fd0f5",
        "#e8703c",
        "#d9cb45",
        "#9aa1af",
        "#b583e6",
        "#a3d65c",
        "#e0527c",
        "#b08a66",
    ),
)

_current = LIGHT


def current() -> Theme:
    """Read this while painting. Widgets get a PaletteChange event when it changes."""
    return _current


@cache
def load_fonts() -> None:
    """Make the bundled font known, so that text measures the same everywhere. Needs a QGuiApplication."""
    for file in sorted((FOLDER / "fonts").glob("*.otf")):
        QFontDatabase.addApplicationFont(str(file))


def font(pixels: int = 13, strong: bool = False) -> QFont:
    """Sized in pixels, so that the screen and exported pictures agree."""
    load_fonts()
    made = QFont(FAMILY)
    made.setPixelSize(pixels)
    made.setWeight(QFont.Weight.DemiBold if strong else QFont.Weight.Normal)
    return made


def icon(name: str) -> QIcon:
    """A Phosphor icon, such as "ph.scissors", in a grey that suits both themes."""
    import qtawesome

    made: QIcon = qtawesome.icon(name, color="#7a8396", color_disabled=QColor(122, 131, 150, 90))
    return made


def apply(theme: Theme) -> None:
    """Restyle the whole application."""
    global _current
    _current = theme
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    if not application.styleSheet():
        application.setStyle("Fusion")
        application.setFont(font())
    # Where one sheet replaces another, Qt styles each widget again for every widget above it.
    application.setStyleSheet("")
    application.setPalette(_palette(theme))
    sheet = Template((FOLDER / "style.qss").read_text(encoding="utf-8"))
    application.setStyleSheet(sheet.substitute(asdict(theme), icons=(FOLDER / "icons").as_posix()))


def _palette(theme: Theme) -> QPalette:
    palette, role = QPalette(QColor(theme.card), QColor(theme.panel)), QPalette.ColorRole
    texts = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText, role.HighlightedText)
    for roles, colour in (
        (texts, theme.text),
        ((role.Base,), theme.panel),
        ((role.ToolTipBase,), theme.card),
        ((role.AlternateBase,), theme.canvas),
        ((role.PlaceholderText,), theme.muted),
        ((role.Highlight,), theme.accent_soft),
        ((role.Accent, role.Link, role.LinkVisited), theme.accent),
        ((role.Mid,), theme.border),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.faint))
    return palette
