import threading

import pytest
from PySide6.QtCore import QObject

from gui.document.jobs import Jobs


@pytest.mark.threads
def test_a_superseded_result_is_dropped(qtbot):
    owner, results, go = QObject(), [], threading.Event()
    jobs = Jobs(owner)
    jobs.run("same", "Old", lambda _: go.wait(60) and "old", results.append)
    jobs.run("same", "", lambda _: "new", results.append)
    go.set()
    jobs.run("other", "", lambda _: "other", results.append)
    jobs.finish()
    jobs.shut_down()
    assert sorted(results) == ["new", "other"]


@pytest.mark.threads
def test_a_failure_is_announced_with_the_label(qtbot):
    owner = QObject()
    jobs = Jobs(owner)
    with qtbot.waitSignal(jobs.failed) as failure:
        jobs.run("key", "Dividing", lambda _: 1 / 0, print)
    assert failure.args[0] == "Dividing" and isinstance(failure.args[1], ZeroDivisionError)


def test_synchronous_jobs_run_on_this_thread_in_order_and_never_inside_run(qapp):
    owner, results = QObject(), []
    jobs = Jobs(owner)

    def follow(thread):
        results.append(thread)
        jobs.run("third", "", lambda _: "third", results.append)

    jobs.run("first", "First", lambda _: threading.current_thread(), follow)
    jobs.run("second", "Old", lambda _: results.append("old"), results.append)
    jobs.run("second", "", lambda _: "second", results.append)
    assert results == []
    jobs.finish()
    assert results == [threading.current_thread(), "second", "third"] and not jobs.running


@pytest.mark.threads
def test_a_flood_of_reports_is_announced_once_with_the_last(qapp):
    owner, shares, reported, go = QObject(), [], threading.Event(), threading.Event()
    jobs = Jobs(owner)

    def work(progress):
        for step in range(1001):
            progress.report(step / 1000)
        reported.set()
        go.wait(60)

    jobs.run("key", "Counting", work, print)
    jobs.progressed.connect(lambda: shares.extend(job.share for job in jobs.running))
    reported.wait(60)
    while not shares:
        qapp.processEvents()
    go.set()
    jobs.finish()
    assert shares == [1.0]
