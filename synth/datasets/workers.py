"""Running a job's batches here, in worker processes or on a Dask cluster, with the results in order."""

import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any, TypeAlias

from synth.datasets.writing import Job, write_scenes
from synth.errors import SynthError

Batch: TypeAlias = list[bytes]
_Submit: TypeAlias = Callable[[Batch], Any]

_WORTH_WORKERS_SECONDS = 1.5  # they take about a third of a second to start
_TRIAL_SECONDS = 0.25
_LEAST_CACHE_BYTES = 48 << 20
_CLUSTER_BACKLOG = 2048
_CONNECT_SECONDS = 15

_job: Job  # a worker process's own


def run(
    job: Job, batches: Iterator[Batch], scenes: int, *, jobs: int, scheduler: str | None
) -> Generator[tuple[int, str], None, None]:
    """The size and the result of each batch, which hold `scenes` in all. Close the iterator to stop the workers."""
    if scheduler:
        with _cluster(job, scheduler) as submit:
            yield from _in_order(submit, batches, _CLUSTER_BACKLOG)
        return
    started, done = time.perf_counter(), 0
    for batch in batches:
        yield len(batch), write_scenes(job, batch)
        done, spent = done + len(batch), time.perf_counter() - started
        if jobs > 1 and spent > _TRIAL_SECONDS and spent / done * (scenes - done) > _WORTH_WORKERS_SECONDS:
            with _processes(job, min(jobs, -(-(scenes - done) // len(batch)))) as submit:
                yield from _in_order(submit, batches, 4 * jobs)


def _in_order(submit: _Submit, batches: Iterator[Batch], backlog: int) -> Iterator[tuple[int, str]]:
    waiting: deque[tuple[int, Any]] = deque()
    while True:
        waiting.extend((len(batch), submit(batch)) for batch in islice(batches, backlog - len(waiting)))
        if not waiting:
            return
        size, future = waiting.popleft()
        yield size, future.result()


@contextmanager
def _processes(job: Job, count: int) -> Iterator[_Submit]:
    """loky starts fresh interpreters on every system, and unlike `multiprocessing` doesn't import the user's script."""
    import loky

    job.bank.forget()
    share = replace(job, bank=replace(job.bank, cache_bytes=max(job.bank.cache_bytes // count, _LEAST_CACHE_BYTES)))
    one_thread = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    pool = loky.ProcessPoolExecutor(count, initializer=_start_worker, initargs=(share, os.getpid()), env=one_thread)
    try:
        yield lambda batch: pool.submit(_work, batch)
    except loky.BrokenProcessPool as error:
        raise SynthError("a worker was killed, perhaps for lack of memory; run again with fewer --jobs") from error
    finally:
        pool.shutdown(kill_workers=True)


def _start_worker(job: Job, parent: int) -> None:
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which stops its workers
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A parent that is killed outright can't stop its workers. Windows keeps its ID, so this can't tell there."""
    while os.name == "nt" or os.getppid() == parent:
        time.sleep(0.02)
    os._exit(1)


def _work(batch: Batch) -> str:
    return write_scenes(_job, batch)


@contextmanager
def _cluster(job: Job, address: str) -> Iterator[_Submit]:
    try:
        import distributed
    except ImportError as error:
        raise SynthError("--scheduler needs the `cluster` extra: pip install '.[cluster]' in the project") from error
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SynthError(f"--scheduler: no Dask scheduler answers at {address} ({error})") from error
    with client:
        # As a task, the job is sent once and made again if its worker dies; scattered data would be lost.
        shared = client.submit(pickle.loads, pickle.dumps(job), pure=False)
        try:
            yield lambda batch: client.submit(_work_on_cluster, shared, b"".join(batch), pure=False)
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise SynthError(f"the cluster gave up ({error}); run the command again to continue") from error


def _work_on_cluster(job: Job, plans: bytes) -> str:
    if not (job.folder / "scenes.jsonl").exists():
        raise SynthError(f"a Dask worker can't see {job.folder}; the cluster needs a shared file system")
    return write_scenes(job, plans.splitlines())
