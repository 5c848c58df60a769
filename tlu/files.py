"""Writing results so that a failure loses nothing."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from boltons.fileutils import AtomicSaver

from tlu.errors import InputError


def require_writable(path: Path) -> None:
    """Refuse, before a long job, a place where its result could not be written."""
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not path.absolute().parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.absolute().parent, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft beside `path`, which takes its place only if the block succeeds."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        yield path
        return
    # Matplotlib takes the format from the suffix.
    draft = path.resolve().with_name(f".{secrets.token_hex(6)}{path.suffix}")
    try:
        with AtomicSaver(str(path.resolve()), part_file=draft.name):
            yield draft
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)  # AtomicSaver leaves it if the disk fills at the last flush


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
