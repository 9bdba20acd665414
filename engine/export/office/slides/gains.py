"""The gains curve as a chart of PowerPoint's own, with its numbers behind it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from pptx.chart.data import XyChartData
from pptx.enum.chart import XL_CHART_TYPE, XL_LEGEND_POSITION, XL_MARKER_STYLE, XL_TICK_MARK
from pptx.enum.dml import MSO_LINE

from engine.analysis.segments import OwnRows, Segments
from engine.analysis.takeaway import top_segments
from engine.data.text import percent
from engine.export.office.slides.deck import Deck, length, lengths, paint, set_font, write

_MOST_POINTS, _MOST_MARKERS = 200, 30
_POINTS = 14.0


def add_gains(deck: Deck, segments: Segments, about: str) -> None:
    """Nothing where there is no curve: no segment stands out, or a number's means have both signs."""
    top = top_segments(segments)
    if not top or np.isnan(segments.whole_outcome):
        return
    name, inks = segments.model.target_spec.shown_name, deck.inks
    outcome = (
        f"the total of {name}" if segments.event is None else f"those where {name} is {segments.shown_event}"
    )
    rows, held = (percent(own[top - 1], 0) for own in (segments.cumulative_rows, segments.cumulative_events))
    title = f"Gains: the top {rows} of the {segments.whole_words} hold {held} of {outcome}"
    curves = [("Training rows", _curve(segments), inks.high)]
    if segments.holdout is not None:
        holdout = replace(segments, source=OwnRows.HOLDOUT)
        curves += [] if np.isnan(holdout.whole_outcome) else [("Holdout rows", _curve(holdout), inks.low)]
    curves.append(("At random", [(0.0, 0.0), (1.0, 1.0)], inks.muted))

    data: Any = XyChartData(number_format="0%")  # type: ignore[no-untyped-call]
    for label, points, _ in curves:
        series = data.add_series(label)
        for point in points:
            series.add_data_point(*point)
    shapes = deck.add(title, about).shapes
    frame = shapes.add_chart(XL_CHART_TYPE.XY_SCATTER_LINES, *lengths(deck.room(title, about)), data)
    frame.name, chart = "Gains", frame.chart
    chart.has_title, chart.has_legend = False, True
    chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.RIGHT, False
    set_font(chart.font, _POINTS, inks.text)
    _style_axis(deck, chart.category_axis, f"Share of the {segments.whole_words}, top segments first")
    _style_axis(deck, chart.value_axis, f"Share of {outcome}")
    for series, (_, points, colour) in zip(chart.series, curves, strict=True):
        _style_curve(series, len(points), colour)


def _curve(segments: Segments) -> list[tuple[float, float]]:
    rows, held = np.append(0.0, segments.cumulative_rows), np.append(0.0, segments.cumulative_events)
    kept = np.arange(len(rows))
    if len(rows) > _MOST_POINTS:
        along = rows + held
        kept = np.unique(along.searchsorted(np.linspace(0, along[-1], _MOST_POINTS)))
    return list(zip(rows[kept].tolist(), held[kept].tolist(), strict=True))


def _style_axis(deck: Deck, axis: Any, title: str) -> None:
    axis.minimum_scale, axis.maximum_scale, axis.major_unit = 0, 1, 0.25
    axis.has_major_gridlines, axis.major_tick_mark = True, XL_TICK_MARK.OUTSIDE
    # Without the zeros, which would meet in the corner.
    axis.tick_labels.number_format, axis.tick_labels.number_format_is_linked = '0%;;""', False
    for line in (axis.format.line, axis.major_gridlines.format.line):
        paint(line.fill, deck.inks.rule)
    write(axis.axis_title.text_frame, title, _POINTS, deck.inks.muted, align=0.5)


def _style_curve(series: Any, points: int, colour: str) -> None:
    line, marker, is_diagonal = series.format.line, series.marker, points == 2
    paint(line.fill, colour)
    series.smooth, line.width = False, length(1.25 if is_diagonal else 2.5)
    line.dash_style = MSO_LINE.DASH if is_diagonal else None
    if is_diagonal or points > _MOST_MARKERS:
        marker.style = XL_MARKER_STYLE.NONE
        return
    marker.style, marker.size = XL_MARKER_STYLE.CIRCLE, 7
    paint(marker.format.fill, colour)
    paint(marker.format.line.fill, colour)
