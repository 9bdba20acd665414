"""Spreading work that releases the GIL over the cores."""

import heapq
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from itertools import chain
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Task = TypeVar("Task", bound=tuple[Any, ...])

_local = threading.local()


def thread_count() -> int:
    """The threads that `parallel_map` would use from here: one inside another map, else every core."""
    if getattr(_local, "is_mapping", False):
        return 1
    asked = os.environ.get("TREEWRIGHT_THREADS", "")
    if asked.isdecimal() and int(asked) > 0:
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    # Threads start on demand. The roomy limit keeps a short job from queueing behind a long one.
    return ThreadPoolExecutor(256, thread_name_prefix="treewright")


def parallel_map(
    work: Callable[[Item], Result], items: Iterable[Item], is_slight: bool = False
) -> list[Result]:
    """`work` on every item, in parallel, with the results in order. The first error stops the rest.

    Slight work stays on this thread, since passing the GIL to and fro would take longer. The items are dealt
    out in turn, so that a map over the same items finds each one's data in the same core's cache.
    """
    queue = list(items)
    helpers = min(thread_count(), len(queue)) - 1
    if helpers < 1 or is_slight:
        return [work(item) for item in queue]
    results: dict[int, Result] = {}
    errors: list[BaseException] = []
    hands = [iter(range(first, len(queue), helpers + 1)) for first in range(helpers + 1)]

    def drain(own: int) -> None:
        _local.is_mapping = True
        try:
            for index in chain(*hands[own:], *hands[:own]):
                if errors:
                    break
                results[index] = work(queue[index])
        except BaseException as error:
            errors.append(error)
        finally:
            _local.is_mapping = False

    running = [_pool().submit(drain, 1 + helper) for helper in range(helpers)]
    drain(0)
    wait(running)
    if errors:
        raise errors[0]
    return [results[index] for index in range(len(queue))]


def parallel_heap(work: Callable[[Task], list[Task]], waiting: list[Task]) -> None:
    """`work` on every task of the heap, the least first, and on the further tasks that it returns.

    A thread keeps to its own further tasks, whose data is in its cache, until it has none.
    """
    changed, busy, failed = threading.Condition(), 0, False
    heaps: list[list[Task]] = [[] for _ in range(thread_count() if waiting else 0)]

    def drain(own: list[Task]) -> None:
        nonlocal busy, failed
        while True:
            with changed:
                while not (stocked := [heap for heap in (waiting, *heaps) if heap]) and busy:
                    changed.wait()
                if not stocked or failed:
                    return
                task, busy = heapq.heappop(own or min(stocked, key=lambda heap: heap[0])), busy + 1
            further = None
            try:
                further = work(task)
            finally:
                with changed:
                    busy -= 1
                    failed |= further is None
                    for each in further or ():
                        heapq.heappush(own, each)
                    changed.notify_all()

    parallel_map(drain, heaps)


def in_turn(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `map`, with threads working a few items ahead. An error is raised when its item's turn comes."""
    threads = thread_count()
    if threads == 1:
        yield from map(work, items)
        return
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(_pool().submit(work, item))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        wait(running)
