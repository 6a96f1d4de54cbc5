"""Tables of results, as Markdown."""

from collections.abc import Iterable, Sequence

import numpy as np


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Iterable[object]) -> str:
        texts = (f"{c:.3g}" if isinstance(c, float) else "" if c is None else str(c) for c in cells)
        return "| " + " | ".join(texts) + " |\n"

    return "".join(map(line, [header, ["---"] * len(header), *rows]))


def interval(outcomes: Sequence[bool]) -> tuple[float, float, float]:
    """The percentage that are true, and its 95% Wilson interval."""
    from scipy.stats import binomtest

    test = binomtest(int(np.sum(outcomes)), len(outcomes))
    low, high = test.proportion_ci(method="wilson")
    return 100 * test.statistic, 100 * low, 100 * high


def percentage(outcomes: Sequence[bool]) -> str:
    """Such as "96.4 (92–98)"; with a decimal more near 0, where it matters."""
    if not len(outcomes):
        return ""
    share, low, high = interval(outcomes)
    digits = int(high < 10)
    return f"{share:.{digits + 1}f} ({low:.{digits}f}–{high:.{digits}f})"
