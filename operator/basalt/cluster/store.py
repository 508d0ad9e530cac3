"""Putting in order what watches, lists and replies say about one kind of object.

They overtake each other. A store passes on only what is newer than what it has passed on before, and works
out from a list which deletions a watch has missed. It does no I/O.

An object on which the keeper fails is logged and counted, and the others are passed on as ever.
"""

import logging
import sys
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from typing import Any, Protocol

Body = Mapping[str, Any]

_NOT_KEPT = object()
"""The handle of an object that the keeper has never taken."""
_log = logging.getLogger(__name__)


class Keeper(Protocol):
    """Keeps what matters of each object."""

    def put(self, body: Body) -> object:
        """Returns whatever it will need in order to find the object again."""

    def remove(self, uid: str, handle: Any, body: Body | None) -> None:
        """`body` is the object's last state, if that was seen."""


def _version(body: Body) -> int:
    return int(body["metadata"]["resourceVersion"])


class Store:
    def __init__(self, keeper: Keeper) -> None:
        self._keeper = keeper
        self._known: dict[str, tuple[int, str, object]] = {}
        self._removed: dict[str, int] = {}
        self._removed_earlier: dict[str, int] = {}
        self._listed: dict[str | None, int] = {}
        self.lists: dict[object, int] = {}
        """The version of each list that is under way."""
        self.newest = 0
        self.unreadable: dict[str, str] = {}
        """By uid, the namespace of each object on whose newest version or removal the keeper failed."""

    def _report(self, uid: str, namespace: str, body: Body | None) -> None:
        if uid in self.unreadable:
            return
        self.unreadable[uid] = namespace
        kind, name = (body.get("kind"), body["metadata"].get("name")) if body else (None, None)
        _log.exception(
            "cache:crashed", extra={"kind": kind, "namespace": namespace, "object": name, "uid": uid}
        )

    def _is_news(self, uid: str, version: int) -> bool:
        known = self._known.get(uid)
        return version > (known[0] if known else self._removed.get(uid) or self._removed_earlier.get(uid, 0))

    def put(self, body: Body, listed: bool = False) -> None:
        metadata, version = body["metadata"], _version(body)
        uid, namespace = metadata["uid"], metadata["namespace"]
        # What is older than a list and was not in it has been deleted since.
        floor = 0 if listed else max(self._listed.get(namespace, 0), self._listed.get(None, 0))
        if version > floor and self._is_news(uid, version):
            self.newest = max(self.newest, version)
            try:
                handle = self._keeper.put(body)
                self.unreadable.pop(uid, None)
            except Exception:
                self._report(uid, namespace, body)
                handle = self._known[uid][2] if uid in self._known else _NOT_KEPT
            self._known[uid] = (version, sys.intern(namespace), handle)

    def remove(self, body: Body) -> None:
        """An object was deleted, or no longer matches the selector."""
        uid, version = body["metadata"]["uid"], _version(body)
        if self._is_news(uid, version):
            self.discard(uid, version, body)

    def discard(self, uid: str, version: int = sys.maxsize, body: Body | None = None) -> None:
        """An object was gone by `version`; by default, for good."""
        self._removed[uid] = version
        self.unreadable.pop(uid, None)
        known = self._known.pop(uid, None)
        if known is None or known[2] is _NOT_KEPT:
            return
        try:
            self._keeper.remove(uid, known[2], body)
        except Exception:
            self._report(uid, known[1], body)
            if body:  # Its last state may be what the keeper failed on, and it must still learn of the end.
                with suppress(Exception):
                    self._keeper.remove(uid, known[2], None)

    def discard_missing(self, expected: Iterable[str], found: set[str], version: int) -> None:
        """A list at `version` would have had each of the `expected` that still existed."""
        for uid in [uid for uid in expected if uid not in found]:
            if (known := self._known.get(uid)) and known[0] <= version:
                self.discard(uid, version)

    @property
    def namespaces(self) -> set[str]:
        return {known[1] for known in self._known.values()}

    def complete(
        self, namespace: str | None, found: set[str], version: int, but: Container[str] = ()
    ) -> None:
        """A whole list has been `put`: of one namespace, or of all `but` those that are listed apart."""
        expected = [
            uid for uid, (_, at, _) in self._known.items() if namespace in (None, at) and at not in but
        ]
        self.discard_missing(expected, found, version)
        self._listed[namespace] = version

    def rewind(self) -> None:
        """The server's versions have gone back, as they do when etcd is restored: believe what comes next."""
        self._known = {uid: (0, namespace, handle) for uid, (_, namespace, handle) in self._known.items()}
        self._removed, self._removed_earlier, self._listed, self.newest = {}, {}, {}, 0

    def age(self) -> None:
        """Forget removals from before the last call, which only a long list can still predate."""
        self.unreadable = {
            uid: at for uid, at in self.unreadable.items() if uid in self._known or uid in self._removed
        }
        oldest = min(self.lists.values(), default=sys.maxsize)
        needed = {uid: version for uid, version in self._removed_earlier.items() if version > oldest}
        self._removed_earlier, self._removed = needed | self._removed, {}
