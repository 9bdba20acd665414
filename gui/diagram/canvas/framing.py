"""Cameras that suit a scene and a view."""

from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF

from gui.diagram.painting.camera import Camera
from gui.diagram.painting.scene import Scene, side

_MOST_FITTED_ZOOM = 1.15


def fitting_camera(scene: Scene, view: QRectF, least_zoom: float = 0.0) -> Camera:
    camera = scene.camera_at(view, max(fitting_zoom(scene, view), least_zoom))
    camera = camera.placing(scene.extent.center(), view.center() - scene.reach.center() * camera.zoom)
    # An outline that is too long is read from its top.
    return camera if scene.layout.has_cards else replace(camera, y=max(camera.y, view.top()))


def fitting_zoom(scene: Scene, view: QRectF) -> float:
    fits = (max(side(view, axis), 1.0) / side(scene.bounds, axis) for axis in (0, 1))
    return min(*fits, _MOST_FITTED_ZOOM)


def held_in_view(scene: Scene, camera: Camera, view: QRectF) -> Camera:
    """An outline or an icicle scrolls as a page does: it stays inside the view, or else covers it."""
    page = camera.to_screen_rect(scene.extent)

    def shift(before: float, after: float) -> float:
        return min(max(0.0, min(before, after)), max(before, after))

    x = shift(view.left() - page.left(), view.right() - page.right())
    return camera.moved(QPointF(x, shift(view.top() - page.top(), view.bottom() - page.bottom())))
