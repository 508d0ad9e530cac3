"""Other operators that could serve the same objects under another Lease, and which of us does.

A leader states on its Lease which namespaces it can serve, and its shard selector. Where two overlap, the one
that has led longer goes first, so a newcomer cuts nothing short. The other serves the rest of its namespaces,
and takes over the shared ones when that Lease is released or runs out.

Any tenant could write a Lease, so one outside our own Lease's namespace counts only for the namespace that it
is in. We look there once someone else has written a status there. Its holder cannot see us, so it goes first.
"""

import asyncio
import logging
import math
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from basalt.api.names import NAMESPACES, OPERATOR_SELECTOR, SHARD_SELECTOR
from basalt.api.selector import split
from basalt.cluster.client import Api, ApiError, Json
from basalt.cluster.informer import is_refusal
from basalt.cluster.lease import DURATION, Lease
from basalt.cluster.resources import LEASES

POLL = 1.0
POLL_IN_AN_OVERLAP = 0.25
_ALL = "*"

Namespaces = Collection[str | None]
"""None stands for all of them."""

_log = logging.getLogger(__name__)


def _terms(selector: str | None) -> frozenset[str]:
    return frozenset("".join(term.split()) for term in split(selector))


def _common(ours: Namespaces, theirs: Namespaces) -> set[str | None]:
    return set(theirs if None in ours else ours if None in theirs else {*ours} & {*theirs})


@dataclass(frozen=True, slots=True)
class _Peer:
    namespaces: Namespaces
    """Those that it has in common with us."""
    terms: frozenset[str]
    acquired: str
    """Empty for one in another namespace, which sorts it first."""


class Peers:
    def __init__(self, api: Api, lease: Lease, namespaces: Namespaces, shard_selector: str | None) -> None:
        self._api, self._lease, self._namespaces = api, lease, namespaces
        self._own_name = f"{lease.namespace}/{lease.name}"
        self._selector, self._terms = shard_selector or "", _terms(shard_selector)
        self._peers: dict[str, _Peer] = {}
        """By the namespace and name of their Leases."""
        self._suspected: set[str] = set()
        self._renewals: dict[str, tuple[object, float]] = {}
        """Each Lease's last `renewTime`, and when we first saw that, on the monotonic clock."""
        self._looked_at = -math.inf

    def announce(self, namespaces: Iterable[str | None]) -> None:
        """Say from the next renewal on which namespaces this replica can serve."""
        listed = ",".join(sorted(each or _ALL for each in namespaces))
        self._lease.annotations |= {NAMESPACES: listed, SHARD_SELECTOR: self._selector}

    def suspect(self, namespace: str) -> None:
        """Look for Leases in that namespace too, for as long as one there overlaps ours."""
        self._suspected.add(namespace)

    @property
    def shared(self) -> set[str | None]:
        return {namespace for peer in self._peers.values() for namespace in peer.namespaces}

    @property
    def ceded(self) -> dict[str | None, str]:
        """The namespaces that we leave to another operator, each with the name of its Lease."""
        return {
            namespace: name
            for name, peer in self._peers.items()
            if self._goes_first(name, peer)
            for namespace in peer.namespaces
        }

    def _goes_first(self, name: str, peer: _Peer) -> bool:
        if peer.terms != self._terms:
            return peer.terms < self._terms  # The wider selector, as the narrower would leave objects out.
        acquired = self._lease.acquired
        return acquired is None or (peer.acquired, name) < (acquired, self._own_name)

    def _read(self, lease: Json) -> _Peer | None:
        """The holder of a Lease, if it could serve any of our objects."""
        home, stated = lease["metadata"]["namespace"], lease["metadata"].get("annotations", {})
        theirs = {None if each == _ALL else each for each in stated.get(NAMESPACES, "").split(",") if each}
        namespaces, terms = _common(self._namespaces, theirs), _terms(stated.get(SHARD_SELECTOR))
        # Selectors of which neither includes the other are taken for shards, which do not overlap.
        if not (terms <= self._terms or self._terms <= terms):
            return None
        if home == self._lease.namespace:
            peer = _Peer(namespaces, terms, lease["spec"].get("acquireTime", ""))
        else:
            peer = _Peer(_common(namespaces, [home]), terms, "")
        return peer if peer.namespaces else None

    def observe(self, leases: Iterable[Json], asked_at: float) -> None:
        """Take in a list of Leases, which was asked for at that time on the monotonic clock."""
        peers, renewals = {}, {}
        for lease in leases:
            name, spec = "{namespace}/{name}".format_map(lease["metadata"]), lease.get("spec", {})
            if name == self._own_name or not spec.get("holderIdentity"):
                continue
            renewed, seen_at = self._renewals.get(name, ("", 0.0))
            if renewed != spec.get("renewTime"):
                seen_at = time.monotonic()
            renewals[name] = spec.get("renewTime"), seen_at
            if asked_at < seen_at + spec.get("leaseDurationSeconds", DURATION) and (
                peer := self._read(lease)
            ):
                peers[name] = peer
        for name in peers.keys() - self._peers.keys():
            shared = sorted(each or _ALL for each in peers[name].namespaces)
            _log.warning("overlap:found", extra={"lease": name, "namespaces": shared})
        for name in self._peers.keys() - peers.keys():
            _log.info("overlap:ended", extra={"lease": name})
        self._peers, self._renewals = peers, renewals

    async def _leases_in(self, namespace: str) -> list[Json]:
        """Of a tenant's, only the first page, so that it cannot make the list long."""
        leases: list[Json] = []
        try:
            async for page in self._api.pages(LEASES.path(namespace), labelSelector=OPERATOR_SELECTOR):
                leases += page["items"]
                if namespace != self._lease.namespace:
                    break
        except ApiError as error:
            if not is_refusal(error.status):  # The check of permissions names a refusal.
                raise
        return leases

    async def look(self) -> None:
        """A new leader looks before it serves, so that of two which start at once, one sees the other."""
        began, suspected = time.monotonic(), set(self._suspected)
        try:
            leases = [
                each
                for namespace in {self._lease.namespace, *suspected}
                for each in await self._leases_in(namespace)
            ]
        except ApiError:
            # The others may be as cut off as we are, so they get their full time once the server is back.
            self._renewals = {name: each for name, each in self._renewals.items() if name not in self._peers}
            return
        if began > self._looked_at:
            self._looked_at = began
            self.observe(leases, began)
            self._suspected -= suspected - self.shared

    async def run(self) -> None:
        while True:
            await self.look()
            await asyncio.sleep(POLL_IN_AN_OVERLAP if self._peers and not self._suspected else POLL)
