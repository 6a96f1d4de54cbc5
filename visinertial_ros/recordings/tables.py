"""The tables in a CSV, JSON or spreadsheet file, or in a zip or folder of them."""

import csv
import json
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook

from visinertial_ros.errors import InputError

MAX_BYTES = 256 * 2**20  # a file, or an unpacked one: 10 hours of a plain IMU file at 100 Hz
MAX_FILES = 100  # Sensor Logger writes about 25 with everything switched on
MAX_COLUMNS = 500
HEAD_BYTES = 2**16  # a header is looked for in this much of a file,
HEAD_ROWS = 100  # and in this many rows
SEPARATORS = ",;\t| "
TEXT = (".csv", ".tsv", ".txt")
SPREADSHEETS = (".xls", ".xlsx", ".ods")

# How many of a row's cells are column names that the caller knows.
HeaderScore = Callable[[Sequence[str]], int]
Read = Callable[[int], bytes]


@dataclass(frozen=True)
class Table:
    """Named columns of text, which are parsed only if they are used."""

    name: str
    header: list[str]
    load: Callable[[], pl.DataFrame]

    @cached_property
    def columns(self) -> list[pl.Series]:
        """One for each name in the header. An empty cell is null."""
        return [column.str.strip_chars().replace("", None) for column in self.load()]


@contextmanager
def open_tables(path: Path, score: HeaderScore) -> Iterator[list[Table]]:
    """Title lines are skipped: the header is the row that scores highest."""
    try:
        if path.is_dir():
            files = {file.name: file for file in path.iterdir() if file.is_file()}
            yield _tables_in({name: partial(_read, file) for name, file in files.items()}, score)
        elif path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                members = {m.filename: partial(_unzip, archive, m) for m in archive.infolist()}
                yield _tables_in(members, score)
        else:
            yield _tables(path.name, partial(_read, path), score)
    except OSError as error:
        raise InputError(error.strerror or str(error)) from error
    except (zipfile.BadZipFile, zlib.error, EOFError, CalamineError) as error:
        raise InputError(f"it is damaged, or not what its name says ({error})") from error
    except (csv.Error, pl.exceptions.PolarsError) as error:
        raise InputError(f"it is not a well-formed table ({str(error).splitlines()[0]})") from error


def _tables_in(files: Mapping[str, Read], score: HeaderScore) -> list[Table]:
    """Text files if there are any: an app's other exports repeat them."""
    visible = sorted(name for name in files if not PurePosixPath(name).name.startswith("."))
    text = [name for name in visible if name.lower().endswith(TEXT)]
    others = [name for name in visible if name.lower().endswith((".json", *SPREADSHEETS))]
    names = text or others
    if len(names) > MAX_FILES:
        raise InputError(f"it holds {len(names)} tables, over the limit of {MAX_FILES}")
    if not text and len(others) != 1:
        raise InputError("it must hold CSV files, or one JSON file or spreadsheet")
    return [table for name in names for table in _tables(name, files[name], score)]


def _tables(name: str, read: Read, score: HeaderScore) -> list[Table]:
    suffix = PurePosixPath(name).suffix.lower()
    if suffix == ".json":
        return _json_tables(name, read(-1))
    if suffix in SPREADSHEETS:
        return _sheets(read(-1), score)
    return _text_tables(name, read, score)


def _read(path: Path, count: int) -> bytes:
    with path.open("rb") as file:
        if count < 0:
            _check_size(path.name, path.stat().st_size)
        return file.read(count if count >= 0 else MAX_BYTES)


def _unzip(archive: zipfile.ZipFile, member: zipfile.ZipInfo, count: int) -> bytes:
    if count < 0:
        _check_size(member.filename, member.file_size)
    try:
        with archive.open(member) as file:
            return file.read(count if count >= 0 else member.file_size)
    except RuntimeError as error:
        raise InputError("it has a password or an unusual compression: unpack it first") from error


def _check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{name} has {size >> 20} MiB of content, over the limit of {MAX_BYTES >> 20} MiB"
        )


def _text_tables(name: str, read: Read, score: HeaderScore) -> list[Table]:
    head = read(HEAD_BYTES)
    lines = head.splitlines(keepends=True)[:HEAD_ROWS]
    text = [line.decode("utf-8-sig", "replace").strip("\r\n") for line in lines]
    if b"\0" in b"".join(lines[:2]):
        raise InputError(f"{name} is not UTF-8 text")
    candidates = [
        (number, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        for number, line in enumerate(text)
        for separator in SEPARATORS
        if line.strip()
    ]
    if not candidates:
        return []
    number, separator, cells = max(candidates, key=lambda candidate: score(candidate[2]))
    header = _header(cells)

    def load() -> pl.DataFrame:
        body = read(-1)[sum(map(len, lines[: number + 1])) :]
        if lines[number].endswith(b"\r"):
            body = body.replace(b"\r", b"\n")
        if separator == " ":  # columns may be aligned with runs of spaces
            body = b"\n".join(b" ".join(line.split()) for line in body.splitlines())
        return _parsed(name, body, separator, len(header))

    return [Table(name, header, load)]


def _parsed(name: str, body: bytes, separator: str, width: int) -> pl.DataFrame:
    names = separator.join(map(str, range(width + 1))).encode()
    *columns, surplus = pl.read_csv(
        names + b"\n" + body,
        separator=separator,
        infer_schema=False,
        truncate_ragged_lines=True,
        encoding="utf8-lossy",
    )
    if (overflows := surplus.str.contains(r"^\s*-?\d")).any():
        raise InputError(
            f"data row {overflows.arg_true()[0] + 1} of {name} has more values than the header "
            "has names. With decimal commas, separate the values by semicolons"
        )
    return pl.DataFrame(columns)


def _header(cells: Sequence[str]) -> list[str]:
    names = [cell.strip() for cell in cells]
    while names and not names[-1]:
        names.pop()
    if len(names) > MAX_COLUMNS:
        raise InputError(f"it has {len(names)} columns, over the limit of {MAX_COLUMNS}")
    return names


def _sheets(content: bytes, score: HeaderScore) -> list[Table]:
    if zipfile.is_zipfile(BytesIO(content)):
        _check_size("it", sum(m.file_size for m in zipfile.ZipFile(BytesIO(content)).infolist()))
    tables = []
    workbook = CalamineWorkbook.from_filelike(BytesIO(content))
    for name in workbook.sheet_names:
        if rows := workbook.get_sheet_by_name(name).to_python():
            head = [[str(cell) for cell in row] for row in rows[:HEAD_ROWS]]
            cells = max(head, key=score)
            header = _header(cells)
            body = rows[head.index(cells) + 1 :]
            tables.append(Table(name, header, partial(_text_columns, body, range(len(header)))))
    return tables


def _json_tables(name: str, content: bytes) -> list[Table]:
    """A list of flat records. Those that name a `sensor` make a table for each."""
    try:
        records = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid JSON ({error})") from error
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise InputError("JSON must be a list of records, one for each sample")
    by_sensor = defaultdict(list)
    for record in records:
        by_sensor[str(record.pop("sensor", name))].append(defaultdict(str, record))
    tables = []
    for sensor, rows in by_sensor.items():
        keys = list(dict.fromkeys(key for row in rows for key in row if key.strip()))
        tables.append(Table(sensor, _header(keys), partial(_text_columns, rows, keys)))
    return tables


def _text_columns(rows: Sequence[Any], keys: Sequence[Any]) -> pl.DataFrame:
    columns = ([None if row[key] is None else str(row[key]) for row in rows] for key in keys)
    return pl.DataFrame([pl.Series(str(i), cells, pl.String) for i, cells in enumerate(columns)])
