"""The status line: messages, and the progress of background work."""

from __future__ import annotations

import threading

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QStatusBar, QWidget

from gui.document.jobs import Job, Jobs
from gui.widgets.controls import ElidedLabel, button, label

_MESSAGE_MILLISECONDS = 12_000
# Loading cached kernels ends sooner than this, so only a compile is announced.
_COMPILE_NOTICE_MILLISECONDS = 3000
_STEPS = 1000


class StatusLine(QStatusBar):
    """The window's bottom line."""

    cancelled = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setSizeGripEnabled(False)
        self._warm_up: threading.Thread | None = None
        self.message = ElidedLabel()
        self.compiling = label("Compiling for this machine. This happens once.", "muted")
        self.job_text = label()
        self.bar = QProgressBar(textVisible=False)
        self.bar.setAccessibleName("Progress")
        self.bar.setFixedWidth(160)
        self.cancel = button("Cancel", self.cancelled.emit, "link", tip="Stop the work in progress (Ctrl+.)")
        line = QWidget()
        line.setFixedHeight(22)
        layout = QHBoxLayout(line)
        layout.setContentsMargins(10, 0, 10, 0)
        layout.setSpacing(12)
        layout.addWidget(self.message, 1)
        for widget in (self.compiling, self.job_text, self.bar, self.cancel):
            layout.addWidget(widget)
            widget.hide()
        self.addPermanentWidget(line, 1)

        self._expiry = QTimer(self, singleShot=True, interval=_MESSAGE_MILLISECONDS)
        self._expiry.timeout.connect(lambda: self.message.setText(""))

    def follow(self, jobs: Jobs) -> None:
        self.cancelled.connect(jobs.cancel)
        jobs.progressed.connect(lambda: self._show_jobs(jobs.running))

    def watch(self, warm_up: threading.Thread) -> None:
        self._warm_up = warm_up
        QTimer.singleShot(_COMPILE_NOTICE_MILLISECONDS, self, self._show_compiling)

    def _show_compiling(self) -> None:
        assert self._warm_up is not None
        self.compiling.setVisible(self._warm_up.is_alive())
        if self._warm_up.is_alive():
            QTimer.singleShot(250, self, self._show_compiling)

    def say(self, text: str) -> None:
        self.message.setText(text)
        self._expiry.start()

    def _show_jobs(self, running: list[Job]) -> None:
        jobs = [job for job in running if job.label]
        for widget in (self.job_text, self.bar, self.cancel):
            widget.setVisible(bool(jobs))
        if jobs:
            job = jobs[-1]
            words = (
                job.text if job.text.startswith(job.label) else f"{job.label}: {job.text}".removesuffix(": ")
            )
            self.job_text.setText(words[:90] + (f" (and {len(jobs) - 1} more)" if len(jobs) > 1 else ""))
            # Or the bar would have the whole window painted at once, perhaps halfway through an edit.
            self.bar.setUpdatesEnabled(False)
            self.bar.setRange(0, _STEPS if job.share else 0)
            self.bar.setValue(int(job.share * _STEPS))
            self.bar.setUpdatesEnabled(True)
