"""Columns of text as numbers and times."""

import numpy as np
import polars as pl

from visinertial_ros.errors import InputError

DAY_S = 86_400
LATEST_S = 1e11  # the year 5138: a larger time is not in seconds
CLOCK = (
    r"^(?:(?<date>\d{4}[-/]\d\d[-/]\d\d)[T _]|\S+,? )?"
    r"(?:(?<hour>\d\d?):)?(?<minute>\d\d?):(?<second>\d\d?)(?:[.,:](?<fraction>\d+))?"
    r" ?(?<half>[AaPp][Mm])? ?(?:Z|UTC|GMT)?(?:(?<zone_hour>[+-]\d\d):?(?<zone_minute>\d\d)?)?$"
)


def numbers(column: pl.Series) -> pl.Series:
    """Floats, with a decimal point or comma. Words and empty cells are null."""
    values = column.cast(pl.Float64, strict=False)
    if values.null_count() == column.null_count():
        return values
    text = column.str.replace("−", "-", literal=True)
    commas = text.filter(text.str.contains(r"^[-+]?\d*,\d"))
    if len(commas) and text.str.contains(r"^[-+]?\d*\.\d").any():
        raise _ambiguous(commas[0])
    values = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    misspelt = text.filter(values.is_null() & text.str.contains(r"^[-+(]?\d"))
    if len(misspelt) > 2:  # one or two are a footer, or a line that was cut
        raise InputError(f"{misspelt[0]!r} is not a plain number, such as -1234.5 or -1234,5")
    return values


def seconds(column: pl.Series, unit_s: float | None) -> np.ndarray:
    """Numbers in a stated or evident unit, ISO dates with a time, or times of day."""
    if column.drop_nulls().head(100).str.contains(CLOCK).any():
        return _clock_seconds(column)
    if column.str.contains(r"^\d{3}$").any():  # 980 and then 1.000
        marked = column.filter(column.str.contains(r"\d[.,]\d"))
        if len(marked) and marked.str.contains(r"^[1-9]\d{0,2}[.,]\d{3}$").all():
            raise _ambiguous(marked[0])
    values = numbers(column).to_numpy()
    return values * (unit_s or _evident_unit_s(values[np.isfinite(values)]))


def _ambiguous(value: str) -> InputError:
    return InputError(
        f"{value!r} could have a decimal mark or a thousands separator: "
        "save numbers with one kind of decimal mark and no thousands separator"
    )


def _evident_unit_s(times: np.ndarray) -> float:
    """Units lie a factor of 1000 apart, and the rates of IMUs do not."""
    steps = np.sort(np.diff(np.unique(times)))
    if len(steps) < 2:
        return 1.0
    step = steps[: len(steps) * 98 // 100].mean()  # of batches too, but not of pauses
    units = (unit for unit in (1.0, 1e-3, 1e-6) if np.median(times) * unit < LATEST_S)
    return next((unit for unit in units if step * unit < 1.5), 1e-9)


def _clock_seconds(column: pl.Series) -> np.ndarray:
    parts = column.str.extract_groups(CLOCK).struct.unnest()

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64).fill_null(0)

    half = pl.col("half").str.to_lowercase()
    hour = (number("hour") % 12 + 12 * (half == "pm")).fill_null(number("hour"))
    zone_sign = 1 - 2 * pl.col("zone_hour").str.starts_with("-").fill_null(False).cast(pl.Int32)
    minutes = (hour - number("zone_hour")) * 60 + number("minute")
    minutes -= zone_sign * number("zone_minute")
    second = pl.col("second") + "." + pl.col("fraction").fill_null("0")
    date = pl.col("date").str.replace_all("/", "-").str.to_date("%Y-%m-%d", strict=False)
    day = date.cast(pl.Float64) if parts["date"].count() else 0
    t = np.array(parts.select(day * DAY_S + minutes * 60 + second.cast(pl.Float64)).to_series())
    if not parts["date"].count():  # the clock starts again at midnight, or mm:ss on the hour
        known = np.isfinite(t)
        t[known] = np.unwrap(t[known], period=DAY_S if parts["hour"].count() else 3600)
    return t
