"""Run the study's jobs on a Dask cluster."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

from twofold.errors import InputError, import_extra
from twofold.parallel import with_progress
from twofold.power.study import Job, Mapper, Run


@contextlib.contextmanager
def on_cluster(address: str) -> Iterator[Mapper]:
    """Dask gives a lost worker's jobs to the others, and the jobs are deterministic."""
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=10)
        client.wait_for_workers(1, timeout=60)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler with a worker answers at {address}: {error}") from None

    def mapper(work: Callable[[Job], list[Run]], jobs: Sequence[Job], label: str) -> list[list[Run]]:
        futures = client.map(work, jobs)
        for _ in with_progress(distributed.as_completed(futures), len(jobs), label):
            pass
        return client.gather(futures)

    with client:
        yield mapper
