"""Where downloads are kept, how processes take turns at them, and what the user is shown meanwhile."""

import fcntl
import os
import platform
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path


def cache_folder() -> Path:
    """Where programs are kept: under BASALT_CACHE, or else the user's cache directory."""
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    root = Path(os.environ.get("BASALT_CACHE") or user_cache / "basalt")
    return root.absolute() / f"{sys.platform}-{platform.machine()}"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other threads and processes out of a folder, which need not exist yet."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(f"{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def report(progress: str) -> None:
    print(progress, file=sys.stderr, flush=True)


def report_download(source: str, sizes: Sequence[int]) -> None:
    packages = "1 package" if len(sizes) == 1 else f"{len(sizes)} packages"
    report(f"  Downloading {packages} from {source} ({sum(sizes) / 1e6:.1f} MB)")
