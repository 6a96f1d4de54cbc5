"""MCAP, SQLite and ROS 1 files read from front to back, without their index.

A recorder writes the index last, so this is all that works after a power loss. Each reader
yields what it can, and then raises EOFError or whatever the damage causes.
"""

import bz2
import shutil
import sqlite3
import struct
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import lz4.frame
from rosbags.rosbag1.reader import Header, RecordType, normalize
from rosbags.rosbag2.storage_mcap import read_string
from rosbags.typesys.msg import normalize_msgtype

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_RECORD_BYTES = 2**29  # several raw 8K images
MCAP_MAGIC = b"\x89MCAP0\r\n"
ROS1_MAGIC = b"#ROSBAG V2.0\n"
MCAP_FOOTER, MCAP_SCHEMA, MCAP_CHANNEL, MCAP_MESSAGE, MCAP_CHUNK = range(2, 7)
# Streams, because the start of a chunk can be read even if its end was never written.
DECOMPRESSED: dict[str, Callable[[BinaryIO], Any]] = {
    "": lambda stream: stream,
    "none": lambda stream: stream,
    "bz2": bz2.open,
    "lz4": lz4.frame.open,
    "zstd": zstd.open,
}


class Channel(NamedTuple):
    """A topic, its ROS 2 type name, and its serialisation: "cdr" or "ros1"."""

    topic: str
    type: str
    encoding: str


class Record(NamedTuple):
    """One serialised message."""

    channel: Channel
    received_ns: int
    data: bytes


def mcap_records(path: Path) -> Iterator[Record]:
    types: dict[int, str] = {}
    channels: dict[int, Channel] = {}
    with path.open("rb") as file:
        _expect(file, MCAP_MAGIC)
        for opcode, body in _mcap_parts(file):
            key = int.from_bytes(body[:2], "little")
            if opcode == MCAP_MESSAGE:
                yield Record(channels[key], int.from_bytes(body[6:14], "little"), body[22:])
            elif opcode == MCAP_SCHEMA:
                types[key] = normalize_msgtype(read_string(BytesIO(body[2:])))
            elif opcode == MCAP_CHANNEL:
                fields = BytesIO(body[4:])
                message_type = types.get(int.from_bytes(body[2:4], "little"), "")
                channels[key] = Channel(read_string(fields), message_type, read_string(fields))
            elif opcode == MCAP_FOOTER:
                return
    raise EOFError


def _mcap_parts(stream: BinaryIO, *, in_chunk: bool = False) -> Iterator[tuple[int, bytes]]:
    while head := stream.read(9):
        opcode, size = struct.unpack("<BQ", head)
        if not opcode:  # space that the file system had reserved
            raise EOFError
        if opcode != MCAP_CHUNK or in_chunk:
            yield opcode, _exactly(stream, size)
            continue
        chunk = BytesIO(_at_most(stream, size))
        chunk.seek(28)  # times, size and checksum
        compression = read_string(chunk)
        chunk.seek(8, 1)
        yield from _mcap_parts(DECOMPRESSED[compression](chunk), in_chunk=True)


def ros1_records(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        _expect(file, ROS1_MAGIC)
        yield from ros1_records_in(file, path.stat().st_size, {})
    raise EOFError  # or it would have had an index


def ros1_records_in(stream: BinaryIO, size: int, channels: dict[int, Channel]) -> Iterator[Record]:
    """The messages in the first `size` bytes. New connections are added to `channels`."""
    while stream.tell() < size:
        header = Header.read(stream)
        kind = header.get_uint8("op")
        if kind == RecordType.CONNECTION:
            message_type = normalize_msgtype(Header.read(stream).get_string("type"))
            topic = normalize(header.get_string("topic"))
            channels[header.get_uint32("conn")] = Channel(topic, message_type, "ros1")
            continue
        (length,) = struct.unpack("<I", stream.read(4))
        if kind == RecordType.CHUNK:
            # The chunk that was being filled still has both its sizes at 0.
            chunk = BytesIO(_at_most(stream, length or MAX_RECORD_BYTES))
            content = DECOMPRESSED[header.get_string("compression")](chunk)
            unpacked_size = header.get_uint32("size") or MAX_RECORD_BYTES
            yield from ros1_records_in(content, unpacked_size, channels)
        elif kind == RecordType.MSGDATA:
            channel = channels[header.get_uint32("conn")]
            yield Record(channel, header.get_time("time"), _exactly(stream, length))
        else:
            stream.seek(length, 1)


def sqlite_records(path: Path) -> Iterator[Record]:
    with tempfile.TemporaryDirectory() as scratch:
        address = f"{path.resolve().as_uri()}?immutable=1"
        if journals := sqlite_journals(path):  # SQLite replays them by writing, so give it a copy
            for file in [path, *journals]:
                shutil.copyfile(file, Path(scratch, file.name))
            address = Path(scratch, path.name).as_uri()
        with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
            database.execute("PRAGMA writable_schema = ON")  # tolerates a missing end
            topics = database.execute("SELECT id, name, type, serialization_format FROM topics")
            channels = {key: Channel(*fields) for key, *fields in topics}
            messages = "SELECT topic_id, timestamp, data FROM messages ORDER BY id"
            for key, received_ns, data in database.execute(messages):
                yield Record(channels[key], received_ns, data)


def sqlite_journals(path: Path) -> list[Path]:
    """Changes that SQLite had not finished writing to the database."""
    beside = (path.with_name(path.name + suffix) for suffix in ("-wal", "-journal"))
    return [file for file in beside if file.is_file() and file.stat().st_size]


def _expect(file: BinaryIO, magic: bytes) -> None:
    if file.read(len(magic)) != magic:
        raise ValueError("it does not start as a bag does")


def _at_most(stream: BinaryIO, size: int) -> bytes:
    return stream.read(min(size, MAX_RECORD_BYTES))


def _exactly(stream: BinaryIO, size: int) -> bytes:
    data = _at_most(stream, size)
    if len(data) < size:
        raise EOFError
    return data
