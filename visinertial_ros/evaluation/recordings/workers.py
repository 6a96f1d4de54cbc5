"""Works through recordings side by side. One that fails, or kills its process, fails alone."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from visinertial_ros.errors import InputError

T = TypeVar("T")


@dataclass(frozen=True)
class Failure:
    reason: str


def for_each(
    work: Callable[[Path], T], folders: Sequence[Path], jobs: int
) -> dict[Path, T | Failure]:
    """In the order given. With one job, in this process; otherwise `work` must be picklable."""
    here = ((folder, _attempt(work, folder)) for folder in folders)
    finished = here if min(jobs, len(folders)) <= 1 else _in_processes(work, folders, jobs)
    results = dict(tqdm(finished, total=len(folders), unit="recording", disable=None))
    return {folder: results[folder] for folder in folders}


def _attempt(work: Callable[[Path], T], folder: Path) -> T | Failure:
    try:
        return work(folder)
    except (InputError, OSError) as error:
        return Failure(str(error))
    except Exception as error:  # a fault of ours must not cost the night's other results
        return Failure(f"Unexpected {error!r}")


def _in_processes(
    work: Callable[[Path], T], folders: Sequence[Path], jobs: int
) -> Iterator[tuple[Path, T | Failure]]:
    """Each process is a pool of its own, because a pool fails every task when one worker dies."""
    waiting = list(reversed(folders))
    idle: list[ProcessPoolExecutor] = []
    running: dict[Future, tuple[Path, ProcessPoolExecutor]] = {}
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                folder, pool = waiting.pop(), idle.pop() if idle else _new_pool()
                running[pool.submit(_attempt, work, folder)] = folder, pool
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                folder, pool = running.pop(future)
                if isinstance(future.exception(), BrokenProcessPool):
                    yield folder, Failure("Its process died, perhaps for lack of memory.")
                else:
                    idle.append(pool)
                    yield folder, future.result()
    finally:
        for pool in idle + [pool for _, pool in running.values()]:
            pool.shutdown()


def _new_pool() -> ProcessPoolExecutor:
    # A forked child would inherit the locks of torch's and OpenCV's threads, but not the threads.
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _end_with_parent)


def _end_with_parent() -> None:
    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    os.environ.setdefault("OMP_NUM_THREADS", "1")  # the other cores are the other workers'
    threading.Thread(target=watch, daemon=True).start()
