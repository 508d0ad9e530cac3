"""The objects in the files, folders and standard input that `-f` names."""

import gc
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from basalt.cadence.errors import quoted
from basalt.cli.manifests import renderers
from basalt.cli.manifests.documents import Place, Unreadable, documents
from basalt.cli.manifests.objects import Finding, Manifest

MAX_BYTES = 64 * 1024 * 1024
_SUFFIXES = (".yaml", ".yml", ".json")


def _files(names: Iterable[str]) -> Iterator[str | Finding]:
    for name in names:
        path = Path(name)
        if name != "-" and os.path.isdir(name):
            yield from _in_folder(path)
        elif path.name in renderers.MARKERS and path.is_file():
            yield renderers.render_first(path)
        else:
            yield name


def _in_folder(folder: Path) -> Iterator[str | Finding]:
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        yield Finding(str(folder), f"cannot be read: {error.strerror}")
        return
    markers = [path for path in paths if path.name in renderers.MARKERS and path.is_file()]
    for marker in markers:
        objects = (each.body for each in read_file(str(marker)) if isinstance(each, Manifest))
        if not renderers.lists_whole_objects(marker, next(objects, None)):
            yield renderers.render_first(marker)
            return
        yield renderers.read_unrendered(marker)
    for path in paths:
        if path.suffix in _SUFFIXES and path.is_file():
            if path not in markers:
                yield str(path)
        elif path.is_dir() and not path.is_symlink():
            yield from _in_folder(path)
        elif path.suffix in renderers.TEMPLATE_SUFFIXES:
            message = "is a template, so it is not read; render it first"
            yield Finding(str(path), message, warning=True, partial=True)


def _bytes(name: str) -> bytes:
    if name == "-":
        return sys.stdin.buffer.read(MAX_BYTES + 1)
    with open(name, "rb") as file:
        return file.read(MAX_BYTES + 1)


def _objects(value: object, file: str, place: Place) -> Iterator[Manifest | Finding]:
    match value:
        case {"kind": str(kind), "items": list(items), **rest} if kind.endswith("List"):
            # The API server leaves the kind out of the items of a typed list.
            implied = {"apiVersion": rest.get("apiVersion"), "kind": kind[:-4]} if kind != "List" else {}
            for index, item in enumerate(items):
                body = implied | item if isinstance(item, dict) else item
                yield from _objects(body, file, place.at(("items", index)))
        case dict():
            yield Manifest(value, file, place)
        case _ if value is not None:
            yield Finding(f"{file}:{place.line}", "is no Kubernetes object; put --- between objects")


def read_file(name: str, rendered: bytes | None = None) -> Iterator[Manifest | Finding]:
    """With `rendered`, the name is only what findings call the text."""
    file = "<stdin>" if name == "-" else name
    try:
        if len(data := _bytes(name) if rendered is None else rendered) > MAX_BYTES:
            raise Unreadable(1, f"is larger than {MAX_BYTES >> 20} MiB; split it")
        for document in documents(data):
            for line, key in document.repeated:
                yield Finding(f"{file}:{line}", f"{quoted(key)} is written twice; the last counts", True)
            yield from _objects(document.value, file, document.place)
    except OSError as error:
        yield Finding(file, f"cannot be read: {error.strerror}")
    except Unreadable as error:
        yield Finding(f"{file}:{error.line}", str(error))


def read_files(names: Iterable[str]) -> Iterator[Manifest | Finding]:
    """Every object in order, with a finding in the place of whatever cannot be read."""
    with no_garbage_collection():
        for each in _files(names):
            yield from read_file(each) if isinstance(each, str) else [each]


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """Manifests have no cycles, and looking for them in a large List doubles the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
