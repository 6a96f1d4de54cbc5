"""The files that a bag is made of, each read by its index if it has one."""

import heapq
import logging
import re
import shutil
import sqlite3
import struct
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, suppress
from io import BytesIO
from operator import attrgetter
from pathlib import Path
from typing import Any

import apsw
from rosbags import rosbag1, rosbag2
from ruamel.yaml import YAML, YAMLError

from visinertial_ros.errors import InputError
from visinertial_ros.recordings import bag_records
from visinertial_ros.recordings.bag_paths import storage_files
from visinertial_ros.recordings.bag_records import Channel, Record, zstd

logger = logging.getLogger(__name__)

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
# What the readers and decompressors raise on bytes that are missing or wrong.
DAMAGE = (
    *(rosbag1.ReaderError, rosbag2.ReaderError, apsw.Error, sqlite3.Error, zstd.ZstdError),
    *(EOFError, OSError, RuntimeError, struct.error, AssertionError, LookupError),
    *(TypeError, ValueError, OverflowError, MemoryError),
)


class BagFile:
    """One MCAP, SQLite or ROS 1 file, open until `resources` closes.

    Attributes:
        counts: how many messages each channel has.
        span_ns: when its first and last messages were received.
    """

    def __init__(self, path: Path, resources: ExitStack) -> None:
        self._name = path
        self._path = _unpacked(path, resources) if path.suffix == ".zstd" else path
        self._said_damaged = False
        self.counts: Counter[Channel] = Counter()
        self.span_ns = (2**63, 0)
        try:
            self._read = self._open_index(resources)
        except DAMAGE:
            self._read = self._scan
            self._survey()

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        if any(channel.topic in topics for channel in self.counts):
            yield from self._until_damage(map(_decompressed, self._read(topics)))

    def _open_index(self, resources: ExitStack) -> Callable[[Collection[str]], Iterator[Record]]:
        if bag_records.sqlite_journals(self._path):
            self._say_damaged()
            raise EOFError
        kind = _Ros2Reader if self._path.suffix in (".mcap", ".db3") else _Ros1Reader
        reader: Any = resources.enter_context(kind(self._path))
        self.counts = reader.counts()
        self.span_ns = reader.start_time, reader.end_time
        return reader.records

    def _scan(self, topics: Collection[str] | None = None) -> Iterator[Record]:
        scanners = {".mcap": bag_records.mcap_records, ".db3": bag_records.sqlite_records}
        for record in scanners.get(self._path.suffix, bag_records.ros1_records)(self._path):
            if topics is None or record.channel.topic in topics:
                yield record

    def _survey(self) -> None:
        """Learn by one pass through the file what its index would have said."""
        with suppress(*DAMAGE):
            for channel, received_ns, _ in self._scan():
                self.counts[channel] += 1
                self.span_ns = min(self.span_ns[0], received_ns), max(self.span_ns[1], received_ns)
            return
        if self.counts or len(storage_files(self._name.parent)) > 1:
            self._say_damaged()

    def _until_damage(self, records: Iterator[Record]) -> Iterator[Record]:
        try:
            yield from records
        except DAMAGE:
            self._say_damaged()

    def _say_damaged(self) -> None:
        if not self._said_damaged:
            logger.warning("%s is cut short or damaged; using what can be read.", self._name)
        self._said_damaged = True


def open_files(path: Path, resources: ExitStack) -> list[BagFile]:
    """The parts of the bag at `path`, in the order they were recorded."""
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    paths = _parts(path) if path.is_dir() else [path]
    files = [BagFile(part, resources) for part in paths]
    if not any(file.counts for file in files):
        raise InputError(f"{path} holds no readable messages: it is empty, damaged or not a bag.")
    return sorted(files, key=attrgetter("span_ns"))


def _parts(folder: Path) -> list[Path]:
    files = storage_files(folder)
    # A part that was being compressed is there twice; the plain one is whole.
    files = [file for file in files if file.suffix != ".zstd" or file.with_suffix("") not in files]
    try:
        metadata = YAML(typ="safe").load(folder / "metadata.yaml")["rosbag2_bagfile_information"]
        listed = {Path(name).name for name in metadata["relative_file_paths"]}
    except (OSError, YAMLError, LookupError, TypeError):
        return _parts_by_name(folder, files)
    if missing := listed - {file.name for file in files}:
        logger.warning("%s lacks %s; using the rest.", folder, ", ".join(sorted(missing)))
    return [file for file in files if file.name in listed] or _parts_by_name(folder, files)


def _parts_by_name(folder: Path, files: list[Path]) -> list[Path]:
    if len({re.sub(r"(_\d+)?(\.[a-z]\w*)+$", "", file.name) for file in files}) > 1:
        names = ", ".join(file.name for file in files)
        raise InputError(f"{folder} holds several bags ({names}): give one of them.")
    if any(".db3" in file.suffixes for file in files):  # the other formats show it themselves
        logger.warning("%s has no usable metadata.yaml, so may have been cut short.", folder)
    return files


def _unpacked(path: Path, resources: ExitStack) -> Path:
    """Indexes need random access, so a file that was compressed whole goes to disk first."""
    plain = Path(resources.enter_context(tempfile.TemporaryDirectory()), path.stem)
    room_bytes = shutil.disk_usage(plain.parent).free // 2
    # Its reader will find that the end is missing, and say so.
    with suppress(EOFError, zstd.ZstdError), zstd.open(path) as source, plain.open("wb") as target:
        while block := source.read1(2**20):
            if target.tell() > room_bytes:
                raise InputError(
                    f"{path} unpacks to over half the free space in {plain.parents[1]}: "
                    "set TMPDIR to a larger disk."
                )
            target.write(block)
    return plain


def _decompressed(record: Record) -> Record:
    """Undo rosbag2's compression by message. CDR itself starts with a zero."""
    if record.channel.encoding == "cdr" and record.data[:4] == ZSTD_MAGIC:
        data = zstd.ZstdDecompressor().decompress(record.data, bag_records.MAX_RECORD_BYTES)
        return record._replace(data=data)
    return record


class _Ros2Reader(rosbag2.Reader):
    def counts(self) -> Counter[Channel]:
        chunks = getattr(self.storage, "chunks", None)
        if chunks is not None and not any(chunk.channel_count for chunk in chunks):
            raise LookupError("this MCAP file was written without a message index")
        counts: Counter[Channel] = Counter()
        for connection in self.connections:
            counts[self._channel(connection)] += connection.msgcount
        return +counts

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        wanted = [connection for connection in self.connections if connection.topic in topics]
        channels = {connection.id: self._channel(connection) for connection in wanted}
        for connection, received_ns, data in self.messages(wanted):
            yield Record(channels[connection.id], received_ns, data)

    @staticmethod
    def _channel(connection: Any) -> Channel:
        return Channel(connection.topic, connection.msgtype, connection.ext.serialization_format)


class _Ros1Reader(rosbag1.Reader):
    """Goes by the index of chunks: that of messages takes memory in proportion to the bag."""

    def read_index_data(self, *_: object) -> None:
        """Leave the index of messages on disk."""

    def counts(self) -> Counter[Channel]:
        channels = self._channels()
        counts: Counter[Channel] = Counter()
        for info in self.chunk_infos:
            for key, count in info.connection_counts.items():
                counts[channels[key]] += count
        return counts

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        channels = self._channels()
        chunks = [
            self._chunk_records(info, channels)
            for info in self.chunk_infos
            if any(channels[key].topic in topics for key in info.connection_counts)
        ]
        merged = heapq.merge(*chunks, key=attrgetter("received_ns"))
        return (record for record in merged if record.channel.topic in topics)

    def _chunk_records(self, info: Any, channels: dict[int, Channel]) -> Iterator[Record]:
        # A placeholder first, so that merging loads no chunk before its turn.
        yield Record(Channel("", "", ""), info.start_time, b"")
        chunk = self.chunks[info.pos]
        assert self.bio
        self.bio.seek(chunk.datapos)
        content = chunk.decompressor(self.bio.read(chunk.datasize))
        records = bag_records.ros1_records_in(BytesIO(content), len(content), channels)
        yield from sorted(records, key=attrgetter("received_ns"))

    def _channels(self) -> dict[int, Channel]:
        return {c.id: Channel(c.topic, c.msgtype, "ros1") for c in self.connections}
