"""Spread independent jobs over the local cores, and show progress."""

import contextlib
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed

from rich.console import Console
from rich.progress import track
from threadpoolctl import threadpool_limits

from twofold.errors import InputError

MAX_WORKERS = 8  # each holds its own copy of PyMC


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_all_cores[Job, Result](
    work: Callable[[Job], Result], jobs: Sequence[Job], label: str, max_workers: int = MAX_WORKERS
) -> list[Result]:
    """Results in the order of the jobs, which are started in that order."""
    workers = min(cores(), len(jobs), max_workers)
    if workers == 1:
        return [work(job) for job in with_progress(jobs, len(jobs), label)]
    # Where the default is to fork, workers inherit our imports; but JAX's threads do not survive that.
    context = multiprocessing.get_context("spawn" if "jaxlib" in sys.modules else None)
    with ProcessPoolExecutor(workers, context, _start_worker) as pool, _stopping_workers():
        futures = [pool.submit(work, job) for job in jobs]
        for future in with_progress(as_completed(futures), len(jobs), label):
            future.result()
        return [future.result() for future in futures]


def with_progress[Item](items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """A bar on a terminal; a few plain lines in a log. Both go to standard error."""
    if sys.stderr.isatty():
        yield from track(items, label, total, console=Console(stderr=True), transient=True)
        return
    for done, item in enumerate(items, 1):
        yield item
        if total > 1 and done * 4 // total > (done - 1) * 4 // total:
            print(f"{label}: {done} of {total}", file=sys.stderr)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threadpool_limits(1)


@contextlib.contextmanager
def _stopping_workers() -> Iterator[None]:
    """After an error or Ctrl-C, do not wait for jobs in progress."""
    others = set(multiprocessing.active_children())
    try:
        yield
    except BrokenExecutor:
        raise InputError("A worker process was killed, perhaps for lack of memory. Ask for fewer draws.") from None
    except BaseException:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        raise
