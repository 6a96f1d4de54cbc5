"""Runs the core in a thread of its own, so that messages are taken while the detector runs."""

import threading
from collections import Counter, deque
from collections.abc import Callable

Job = Callable[[], None]

IDLE_S = 0.2  # small jobs wait for the next large one, or this long
MAX_JOBS = 50_000  # a minute of several phones; met only if the core hangs


class Worker:
    """Small jobs are all done, in order. Of large ones only the newest of each kind is.

    Attributes:
        lock: Held while jobs run. Take it to use the core from another thread.
        dropped: How many large jobs of each kind were replaced before their turn.
    """

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.dropped: Counter[str] = Counter()
        self._jobs: deque[Job] = deque(maxlen=MAX_JOBS)
        self._newest: dict[str, Job] = {}
        self._changed = threading.Condition()
        self._closing = False
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._run, name="core", daemon=True)
        self._thread.start()

    def put(self, job: Job) -> None:
        with self._changed:
            self._jobs.append(job)

    def put_newest(self, kind: str, job: Job) -> None:
        """Kinds that wait together are done in alphabetical order."""
        with self._changed:
            self.dropped[kind] += kind in self._newest
            self._newest[kind] = job
            self._changed.notify()

    def check(self) -> None:
        """Raise what ended the thread, if anything did: a node must not live on without it."""
        if self._failure is not None:
            raise self._failure

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        try:
            while not self._closing:
                jobs = self._take()
                with self.lock:
                    for job in jobs:
                        job()
        except Exception as error:
            self._failure = error

    def _take(self) -> list[Job]:
        with self._changed:
            self._changed.wait_for(lambda: self._newest or self._closing, IDLE_S)
            jobs = [*self._jobs, *(self._newest[kind] for kind in sorted(self._newest))]
            self._jobs.clear()
            self._newest.clear()
        return jobs
