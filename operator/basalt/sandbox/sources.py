"""Unpacks one Debian package, for callers that do not yet declare a `programs.Package`."""

from pathlib import Path

from basalt.sandbox import debian


def from_debian(package: str, prefix: Path) -> None:
    debian.from_debian([package], prefix)
