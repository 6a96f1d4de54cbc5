"""Decoding on one core while the caller works on another."""

from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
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
