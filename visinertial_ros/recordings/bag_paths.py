"""Telling bags from other recordings, without loading a bag reader."""

from pathlib import Path

SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd", ".bag", ".bag.active")


def is_bag(path: Path) -> bool:
    """Whether `path` is named as a bag's file is, or is a folder of such files."""
    return bool(storage_files(path)) if path.is_dir() else path.name.endswith(SUFFIXES)


def storage_files(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.iterdir()
        if file.name.endswith(SUFFIXES) and not file.name.startswith(".") and file.is_file()
    )
