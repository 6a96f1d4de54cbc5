"""Reading ahead, so that one core decodes and detects while another tracks."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def read_ahead(items: Iterator[Item], count: int) -> Generator[Item, None, None]:
    """The same items and errors, made up to `count` early in a thread. Closing stops it."""
    thread = ThreadPoolExecutor(1, thread_name_prefix="read-ahead")
    try:
        pending = deque(thread.submit(next, items, None) for _ in range(count))
        while (item := pending.popleft().result()) is not None:
            pending.append(thread.submit(next, items, None))
            yield item
    finally:
        thread.shutdown(cancel_futures=True)


def with_coming(items: Iterable[Item], count: int) -> Iterator[tuple[Item, list[Item]]]:
    """Each item, and a list of it and the next ones: `count` in all, until they run out."""
    rest = iter(items)
    coming = list(islice(rest, count))
    while coming:
        yield coming[0], coming
        coming = [*coming[1:], *islice(rest, 1)]
