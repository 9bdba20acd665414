"""Background work: progress, cancel, and dropping results that were superseded."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer, Signal

from engine.errors import Cancelled
from engine.progress import Progress

Result = TypeVar("Result")
_POLL_MILLISECONDS = 8


@dataclass(eq=False)
class Job:
    """One piece of background work: its callbacks, and how far it has come."""

    key: str
    # Shown beside a progress bar. A job without one is quiet.
    label: str
    done: Callable[[Any], None]
    partial: Callable[[Any], None] | None
    failed: Callable[[Exception], None] | None
    stop: threading.Event = field(default_factory=threading.Event)
    share: float = 0.0
    text: str = ""


class Jobs(QObject):
    """Runs work on threads. They hold plain data only and post to a queue, so they touch no QObject."""

    # For tests: work waits for `finish` and runs on its thread, so that no clock decides the order.
    is_synchronous = False

    # A job began, reported or ended.
    changed = Signal()
    # The same, but not for quiet jobs.
    progressed = Signal()
    # The job's label and its exception, unless the job handles that itself.
    failed = Signal(str, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._running: dict[threading.Event, Job] = {}
        self._unstarted: dict[threading.Event, Callable[[Progress], object]] = {}
        self._threads: list[threading.Thread] = []
        self._inbox: SimpleQueue[tuple[threading.Event, str, Any]] = SimpleQueue()
        self._timer = QTimer(self, interval=_POLL_MILLISECONDS)
        self._timer.timeout.connect(self._deliver)

    @property
    def running(self) -> list[Job]:
        return list(self._running.values())

    def is_running(self, key: str) -> bool:
        return any(job.key == key for job in self.running)

    def run(
        self,
        key: str,
        label: str,
        work: Callable[[Progress], Result],
        done: Callable[[Result], None],
        *,
        partial: Callable[[Any], None] | None = None,
        failed: Callable[[Exception], None] | None = None,
    ) -> None:
        """Run `work` on a thread, in place of any job with this key. The callbacks run on this thread.

        `work` must not capture a QObject. If it returns although it was cancelled, `done` gets that result.
        """
        self.drop(key)
        job = Job(key, label, done, partial, failed)
        self._running[job.stop] = job
        self._unstarted[job.stop] = work
        if not self.is_synchronous:
            self._timer.start()
            # Quiet work waits for the next tick, so that the frame is painted first. Much is dropped by then.
            if label:
                self._start(job.stop)
        self._announce(job)

    def cancel(self, key: str | None = None) -> None:
        """Ask one job, or every job that shows progress, to stop."""
        for job in self.running:
            if job.key == key or (key is None and job.label):
                job.stop.set()

    def drop(self, key: str | None = None) -> None:
        """Stop one job, or all, and discard whatever comes of it."""
        for job in self.running:
            if key in (None, job.key):
                job.stop.set()
                del self._running[job.stop]
                self._unstarted.pop(job.stop, None)
                self._announce(job)

    def finish(self) -> None:
        """Block until every job has ended and been delivered, with those that their results start."""
        while self._running:
            for thread in self._threads:
                thread.join()
            self._deliver()

    def shut_down(self) -> None:
        self.drop()
        for thread in self._threads:
            thread.join()

    def _announce(self, job: Job) -> None:
        self.changed.emit()
        if job.label:
            self.progressed.emit()

    def _start(self, stop: threading.Event) -> None:
        given = (self._unstarted.pop(stop), stop, self._inbox)
        if self.is_synchronous:
            _work(*given)
            return
        thread = threading.Thread(target=_work, args=given, name=f"job {self._running[stop].key}")
        self._threads = [*(other for other in self._threads if other.is_alive()), thread]
        thread.start()

    def _deliver(self) -> None:
        for stop in list(self._unstarted):
            self._start(stop)
        # Work can report far faster than the window draws, so only a job's last report is announced.
        reported = set()
        while True:
            try:
                stop, event, value = self._inbox.get_nowait()
            except Empty:
                break
            if (job := self._running.get(stop)) and event == "report":
                job.share, job.text = value
                reported.add(job)
            elif job:
                self._handle(job, event, value)
        for job in filter(reported.__contains__, self.running):
            self._announce(job)
        if not self._running:
            self._timer.stop()

    def _handle(self, job: Job, event: str, value: Any) -> None:
        if event == "partial":
            if job.partial:
                job.partial(value)
            return
        del self._running[job.stop]
        self._announce(job)
        if event == "done":
            job.done(value)
        elif event == "failed" and not isinstance(value, Cancelled):
            if job.failed:
                job.failed(value)
            else:
                self.failed.emit(job.label, value)


def _work(
    work: Callable[[Progress], object],
    stop: threading.Event,
    inbox: SimpleQueue[tuple[threading.Event, str, Any]],
) -> None:
    progress = Progress(
        on_report=lambda share, text: inbox.put((stop, "report", (share, text))),
        publish=lambda value: inbox.put((stop, "partial", value)),
        stop=stop,
    )
    try:
        inbox.put((stop, "done", work(progress)))
    except Exception as error:
        inbox.put((stop, "failed", error))
