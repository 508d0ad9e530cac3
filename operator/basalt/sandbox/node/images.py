"""Container images as a configuration and one flat list of files."""

import io
import posixpath
import tarfile
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

import orjson

from basalt.sandbox.client import Json
from basalt.sandbox.errors import SandboxError
from basalt.sandbox.node.machine import run

WHITEOUT = ".wh."
OPAQUE = ".wh..wh..opq"

File = tuple[tarfile.TarInfo, IO[bytes] | None]


@dataclass(frozen=True)
class Image:
    name: str
    config: Json
    """What its containers start with: `Entrypoint`, `Env`, `User` and so on."""
    files: Callable[[], Iterable[File]]


def file(name: str, content: bytes, mode: int = 0o644) -> File:
    entry = tarfile.TarInfo(name)
    entry.size, entry.mode = len(content), mode
    return entry, io.BytesIO(content)


def folder(name: str, mode: int = 0o755) -> File:
    entry = tarfile.TarInfo(name)
    entry.type, entry.mode = tarfile.DIRTYPE, mode
    return entry, None


def busybox(name: str, root: Path, *command: str) -> Image:
    """An image of the guest's own busybox."""

    def files() -> Iterator[File]:
        yield from (folder("bin"), folder("etc"), folder("root", 0o700), folder("tmp", 0o1777))
        yield file("etc/passwd", b"root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n")
        yield file("etc/group", b"root:x:0:\nnobody:x:65534:\n")
        yield file("bin/busybox", (root / "bin/busybox").read_bytes(), 0o755)
        # Debian gives its build for this machine the same commands.
        for applet in sorted({*run("busybox", "--list").split()} - {"busybox"}):
            link = tarfile.TarInfo(f"bin/{applet}")
            link.type, link.linkname, link.mode = tarfile.SYMTYPE, "busybox", 0o777
            yield link, None

    return Image(name, {"Env": ["PATH=/bin"], "Cmd": [*command]}, files)


def from_archive(name: str, path: Path) -> Image:
    """The image in a Docker or OCI archive, under a name of the caller's choice."""
    try:
        with tarfile.open(path) as archive:
            config_name, layers = _parts(archive)
            config = _json(archive, config_name)
    except (OSError, tarfile.TarError, LookupError, ValueError) as error:
        raise SandboxError(f"{path} is not a Docker or OCI archive of an image: {error}") from error
    if (architecture := config.get("architecture")) != "amd64":
        raise SandboxError(f"The image in {path} is for {architecture}, and the node runs only amd64.")
    return Image(name, config.get("config") or {}, partial(_flatten, path, layers))


def _open(archive: tarfile.TarFile, name: str) -> IO[bytes]:
    if (content := archive.extractfile(name)) is None:
        raise KeyError(name)
    return content


def _json(archive: tarfile.TarFile, name: str) -> Json:
    parsed: Json = orjson.loads(_open(archive, name).read())
    return parsed


def _parts(archive: tarfile.TarFile) -> tuple[str, list[str]]:
    """The names of the configuration and of the layers, lowest first."""
    if "manifest.json" in archive.getnames():
        first = orjson.loads(_open(archive, "manifest.json").read())[0]
        return first["Config"], first["Layers"]

    def blob(descriptor: Json) -> str:
        return f"blobs/{descriptor['digest'].replace(':', '/')}"

    manifest = _json(archive, "index.json")
    while choices := manifest.get("manifests"):
        amd64 = (each for each in choices if each.get("platform", {}).get("architecture") == "amd64")
        manifest = _json(archive, blob(next(amd64, choices[0])))
    return blob(manifest["config"]), [blob(layer) for layer in manifest["layers"]]


def _flatten(path: Path, layers: list[str]) -> Iterator[File]:
    """What a container would see. The top layer is read first, so each path is given once."""
    taken: set[str] = set()
    closed: set[str] = set()  # Lower layers add nothing beneath these paths.
    with tarfile.open(path) as archive:
        for name in reversed(layers):
            deleted: set[str] = set()
            closing: set[str] = set()
            with tarfile.open(fileobj=_open(archive, name)) as layer:
                for entry in layer:
                    place = PurePosixPath(posixpath.normpath("/" + entry.name.lstrip("/")))
                    if place.name == OPAQUE:
                        closing.add(str(place.parent))
                    elif place.name.startswith(WHITEOUT):
                        deleted.add(str(place.with_name(place.name.removeprefix(WHITEOUT))))
                    elif (
                        place.name and str(place) not in taken and closed.isdisjoint(map(str, place.parents))
                    ):
                        taken.add(str(place))
                        if not entry.isdir():
                            closing.add(str(place))
                        yield _standalone(layer, entry, str(place)[1:])
            taken |= deleted
            closed |= deleted | closing


def _standalone(layer: tarfile.TarFile, entry: tarfile.TarInfo, name: str) -> File:
    """A hard link becomes a copy, as a higher layer may have replaced its target."""
    content = layer.extractfile(entry) if entry.isreg() or entry.islnk() else None
    moved = copy(entry)
    moved.name, moved.pax_headers = name, {}
    if content and entry.islnk():
        data = content.read()
        moved.type, moved.linkname, moved.size, content = tarfile.REGTYPE, "", len(data), io.BytesIO(data)
    return moved, content
