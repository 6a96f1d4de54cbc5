"""Writing results so that a failed run leaves earlier ones as they were."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def staged(directory: Path) -> Iterator[Path]:
    """A scratch folder whose entries move into `directory` only if the block succeeds."""
    directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=directory, prefix=".partial-") as scratch:
        yield Path(scratch)
        for entry in list(Path(scratch).iterdir()):
            target = directory / entry.name
            if target.is_dir():  # a rename cannot replace a folder that has content
                target.rename(Path(scratch) / f"{entry.name}.replaced")
            entry.replace(target)


def write_file(path: Path, content: bytes) -> None:
    """Replace `path` in one step."""
    with staged(path.parent) as scratch:
        (scratch / path.name).write_bytes(content)
