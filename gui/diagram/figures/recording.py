"""A painter that keeps what is drawn with it, so that slides and proofs need no layout of their own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QPaintDevice,
    QPaintEngine,
    QPaintEngineState,
    QPainter,
    QPainterPath,
    QTransform,
)

from engine.export.marks import Box, Branch, Mark, Shape, Words
from gui.diagram.colours import mixed
from gui.diagram.text import Transcriber

# The elements of the paths that Qt makes for these shapes.
_BOX, _ELLIPSE = "MLLLL", "MCDDCDDCDDCDD"
_LETTERS = dict(zip(QPainterPath.ElementType, "MLCD", strict=True))
# Curves are made straight at this magnification, which keeps them smooth.
_FINE = 6.0
_Metric = QPaintDevice.PaintDeviceMetric
_METRICS = {_Metric.PdmDepth: 32, _Metric.PdmDevicePixelRatio: 1, _Metric.PdmDevicePixelRatioScaled: 1 << 16}


@dataclass
class Recording:
    """In the order of drawing."""

    marks: list[Mark] = field(default_factory=list)
    branches: list[Branch] = field(default_factory=list)

    @property
    def words(self) -> list[Words]:
        return [mark for mark in self.marks if isinstance(mark, Words)]


def record(paint: Callable[[QPainter], None], paper: str, has_shapes: bool = True) -> Recording:
    """What is translucent is mixed with the paper's colour."""
    engine = _Engine(paper, has_shapes)
    device = _Device(engine)
    with _Recorder(device, engine) as painter:
        paint(painter)
    return engine.recording


def _box(rect: QRectF) -> Box:
    return Box(rect.left(), rect.top(), rect.width(), rect.height())


class _Engine(QPaintEngine):
    def __init__(self, paper: str, has_shapes: bool) -> None:
        super().__init__(QPaintEngine.PaintEngineFeature.AllFeatures)
        self.recording, self._paper, self._has_shapes = Recording(), paper, has_shapes
        self.card: int | None = None

    def begin(self, device: QPaintDevice) -> bool:
        return True

    def end(self) -> bool:
        return True

    def type(self) -> QPaintEngine.Type:
        return QPaintEngine.Type.User

    def updateState(self, state: QPaintEngineState) -> None:
        """The painter is asked for its state when something is drawn."""

    def drawPath(self, path: QPainterPath) -> None:
        if self._has_shapes:
            self._add(path, self._fills(self.painter().brush()))

    def drawPolygon(self, points: Sequence[QPointF], mode: QPaintEngine.PolygonDrawMode) -> None:  # type: ignore[override]
        if not self._has_shapes:
            return
        path = QPainterPath(points[0])
        for point in points[1:]:
            path.lineTo(point)
        if mode == QPaintEngine.PolygonDrawMode.PolylineMode:
            self._add(path, ())
        else:
            path.closeSubpath()
            self.drawPath(path)

    def ink(self, colour: QColor) -> str:
        return mixed(self._paper, colour.rgb(), colour.alphaF() * self.painter().opacity()).name()

    def _fills(self, brush: QBrush) -> tuple[str, ...]:
        if brush.style() == Qt.BrushStyle.LinearGradientPattern:
            return tuple(self.ink(colour) for _, colour in brush.gradient().stops())
        return () if brush.style() == Qt.BrushStyle.NoBrush else (self.ink(brush.color()),)

    def _add(self, path: QPainterPath, fills: tuple[str, ...]) -> None:
        pen, transform = self.painter().pen(), self.painter().transform()
        line = "" if pen.style() == Qt.PenStyle.NoPen else self.ink(pen.color())
        rect = transform.mapRect(path.boundingRect())
        is_dashed = bool(line) and pen.style() != Qt.PenStyle.SolidLine
        shape = Shape(_box(rect), (), 0.0, fills, line, pen.widthF() * transform.m11(), is_dashed, self.card)
        elements = [path.elementAt(at) for at in range(path.elementCount())]
        pattern = "".join(_LETTERS[element.type] for element in elements)
        is_upright = len({each.x for each in elements}) == len({each.y for each in elements}) == 2
        # Qt starts a rounded box at its left, and an ellipse at its right. It leaves out sides of no length.
        has_corners = pattern.startswith("MC") and pattern.replace("L", "") == _ELLIPSE and not rect.isEmpty()
        if has_corners and (radius := elements[3].x - elements[0].x) > 0:
            shapes = [shape._replace(radius=radius * transform.m11())]
        elif pattern == _ELLIPSE:
            shapes = [shape._replace(radius=None)]
        elif pattern == _BOX and is_upright:
            shapes = [shape]
        else:
            runs = path.toSubpathPolygons(transform * QTransform.fromScale(_FINE, _FINE))
            shapes = [
                shape._replace(points=tuple((each.x() / _FINE, each.y() / _FINE) for each in run.toList()))
                for run in runs
            ]
        self.recording.marks += shapes


class _Device(QPaintDevice):
    def __init__(self, engine: _Engine) -> None:
        super().__init__()
        self._engine = engine

    def paintEngine(self) -> QPaintEngine:
        return self._engine

    def metric(self, metric: QPaintDevice.PaintDeviceMetric) -> int:
        return _METRICS.get(metric, 96)


class _Recorder(Transcriber):
    def __init__(self, device: _Device, engine: _Engine) -> None:
        super().__init__(device)
        self._engine = engine

    def begin_card(self, card: int | None) -> None:
        self._engine.card = card

    def join(self, branch: Branch) -> None:
        transform = self.transform()
        parent, child = (_box(transform.mapRect(QRectF(*frame))) for frame in branch.frames)
        self._engine.recording.branches.append(
            branch._replace(frames=(parent, child), width=branch.width * transform.m11())
        )

    def transcribe(self, text: str, rect: QRectF, align: float) -> None:
        if text.strip():
            box, ink = _box(self.transform().mapRect(rect)), self._engine.ink(self.pen().color())
            self._engine.recording.marks.append(
                Words(text, box, self.font().bold(), ink, align, self._engine.card)
            )
