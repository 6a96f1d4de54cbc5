"""Faster starts and exits for the programs that import PyTorch."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Keeps the garbage collector off what is imported here, now and for good.

    It would otherwise walk those objects again and again: a second in all, some of it mid-frame.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
