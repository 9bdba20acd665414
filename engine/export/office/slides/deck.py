"""An empty deck in a figure's size and colours, and its titled slides. Lengths are in points."""

from __future__ import annotations

from typing import Any

from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.util import Emu, Length

from engine.export.captions import NOT_IN_XML, one_line
from engine.export.marks import Artwork, Box
from engine.export.sizes import POINTS_A_MM, SLIDE

# Every machine has it or its twin, and it is narrower than the painter's font, so measured text fits.
FONT = "Arial"
LEADING = 1.2
TEXT = 12.0
_LAYOUT = "Title Only"
_TITLE, _TITLE_HEIGHT = 22.0, 34.0
_ALIGNS = {0.0: PP_ALIGN.LEFT, 0.5: PP_ALIGN.CENTER, 1.0: PP_ALIGN.RIGHT}


def length(points: float) -> Length:
    return Emu(round(points * 12_700))


def lengths(box: Box) -> tuple[Length, Length, Length, Length]:
    return length(box.left), length(box.top), length(box.width), length(box.height)


def rgb(colour: str) -> Any:
    return RGBColor.from_string(colour[1:])  # type: ignore[no-untyped-call]


def paint(fill: Any, colour: str) -> None:
    fill.solid()
    fill.fore_color.rgb = rgb(colour)


def set_font(font: Any, points: float, colour: str, is_bold: bool = False) -> None:
    font.name, font.size, font.bold = FONT, length(round(points, 1)), is_bold
    font.color.rgb = rgb(colour)


def write(
    frame: Any, text: str, points: float, colour: str, is_bold: bool = False, align: float = 0.0
) -> None:
    """One paragraph of plain text."""
    paragraph = frame.paragraphs[0]
    paragraph.alignment = _ALIGNS[align]
    run = paragraph.add_run()
    # An empty cell would be as high as the usual text, which is larger.
    run.text = NOT_IN_XML.sub(" ", one_line(text)) or " "
    set_font(run.font, points, colour, is_bold)


def without_margins(frame: Any, wraps: bool) -> Any:
    frame.margin_left = frame.margin_right = frame.margin_top = frame.margin_bottom = 0
    frame.word_wrap, frame.auto_size, frame.vertical_anchor = wraps, MSO_AUTO_SIZE.NONE, MSO_ANCHOR.MIDDLE
    return frame


class Deck:
    """Each slide has a real title, which outlines and screen readers find."""

    def __init__(self, artwork: Artwork) -> None:
        self.artwork, self.inks = artwork, artwork.inks
        self.presentation: Any = Presentation()
        width, height, margin = (side * POINTS_A_MM for side in (SLIDE.width, SLIDE.height, SLIDE.margin))
        self.inside = Box(margin, margin, width - 2 * margin, height - 2 * margin)
        master, layouts = self.presentation.slide_master, self.presentation.slide_layouts
        self._layout = layouts.get_by_name(_LAYOUT)
        for other in [each for each in layouts if each.name != _LAYOUT]:
            layouts.remove(other)
        # The library's template is 4:3, and as high as ours.
        stretch = length(width) / self.presentation.slide_width
        for shape in master.placeholders:
            shape.left, shape.width = round(shape.left * stretch), round(shape.width * stretch)
        _place(master.placeholders[0], self.inside._replace(height=_TITLE_HEIGHT))
        self.presentation.slide_width, self.presentation.slide_height = length(width), length(height)
        paint(master.background.fill, self.inks.paper)

    def titled(self, title: str, box: Box, points: float) -> Any:
        slide = self.presentation.slides.add_slide(self._layout)
        _place(slide.shapes.title, box)
        write(without_margins(slide.shapes.title.text_frame, True), title, points, self.inks.text, True)
        return slide

    def add(self, title: str, about: str) -> Any:
        """A slide with a line of small print under its title."""
        title_box, about_box, _ = self._parts(title, about)
        slide = self.titled(title, title_box, _TITLE)
        if about:
            frame = without_margins(slide.shapes.add_textbox(*lengths(about_box)).text_frame, True)
            write(frame, about, TEXT, self.inks.muted)
        return slide

    def room(self, title: str, about: str) -> Box:
        """What such a slide leaves free."""
        return self._parts(title, about)[2]

    def _parts(self, title: str, about: str) -> tuple[Box, Box, Box]:
        left, top, width, height = self.inside
        more_lines = len(self.artwork.wrapped(title, _TITLE, width, True)) - 1
        first = _TITLE_HEIGHT + more_lines * _TITLE * LEADING
        second = len(self.artwork.wrapped(about, TEXT, width, False)) * TEXT * LEADING
        taken = first + second + 10
        return (
            Box(left, top, width, first),
            Box(left, top + first, width, second),
            Box(left, top + taken, width, height - taken),
        )


def _place(shape: Any, box: Box) -> None:
    shape.left, shape.top, shape.width, shape.height = lengths(box)
