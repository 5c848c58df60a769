"""Compiled simulators, kept between runs.

An entry is code that gets run, so the folder is private to its user. Its name ends in a digest
of its contents, so a damaged one is never loaded. It appears whole or not at all, so runs can
share the folder without a lock.
"""

import contextlib
import hashlib
import os
from pathlib import Path

from platformdirs import user_cache_path

from tlu.files import write_atomically


def find(key: str) -> Path | None:
    with contextlib.suppress(OSError):
        for path in _folder().glob(f"{key}-*.so"):
            if path.name == _name(key, path.read_bytes()):
                return path
    return None


def store(key: str, library: bytes) -> None:
    """Keep a library for later runs. A cache that cannot be written costs them time, no more."""
    with contextlib.suppress(OSError):
        write_atomically(_folder() / _name(key, library), library)


def _name(key: str, library: bytes) -> str:
    return f"{key}-{hashlib.sha256(library).hexdigest()[:32]}.so"


def _folder() -> Path:
    folder = Path(os.environ.get("TLU_CACHE_DIR") or user_cache_path("tlu")) / "simulators"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.stat()
    # Windows has neither owners' numbers nor these modes, and keeps a user's folders private.
    if hasattr(os, "getuid") and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        raise PermissionError(f"others can write to {folder}")
    return folder
