"""Which objects this replica may serve now. It halts the others, and resumes them when it can.

Objects are halted while a watch that they depend on is out of sync, and while another operator serves their
namespace. A kind of Basalt's own holds up only that kind. Jobs, Pods and CronJobs hold up their namespace.
A kind that is only referred to halts nothing here, as it bears only on the objects that name it.

While a namespace's first list is slow, only some of its objects are known. A group could then let too many
run, so the whole namespace is halted.
"""

import asyncio
import logging
import math
import time
from collections.abc import Sequence
from typing import NamedTuple

from basalt.api.names import Kind
from basalt.cluster.informer import STALE, Informer
from basalt.cluster.lease import Lease
from basalt.cluster.peers import Peers
from basalt.cluster.resources import CALENDARS, GROUPS, KINDS, REFERENCED, custom
from basalt.core.identity import Owner
from basalt.core.state import Handover
from basalt.runtime.controller import Controller

POLL = 0.25
CONTEST_REPORTS = 60
"""How often a namespace is reported whose status someone else keeps writing."""

Scope = tuple[Kind | None, str | None]
"""A kind and a namespace, where None stands for all."""

_KIND_OF = {resource: kind for kind, resource in KINDS.items()}
_log = logging.getLogger(__name__)


class _Halt(NamedTuple):
    """Both times are on the wall clock."""

    since: float
    """Since when nobody has served the objects."""
    last_seen: float
    """Until when somebody was certainly watching them."""


def _halts(informer: Informer) -> bool:
    return informer.resource not in REFERENCED or (informer.incomplete and informer.resource != CALENDARS)


def _scope(informer: Informer) -> Scope:
    return None if informer.incomplete else _KIND_OF.get(informer.resource), informer.namespace


def _overlap(one: Scope, other: Scope) -> bool:
    return all(None in pair or pair[0] == pair[1] for pair in zip(one, other, strict=True))


def _problem(informer: Informer) -> str:
    if informer.slow:
        return informer.error or f"the list of {informer} is slow, and has not been read whole yet"
    return informer.error or f"the view of {informer} is out of date"


class Coverage:
    def __init__(
        self, informers: Sequence[Informer], controller: Controller, lease: Lease, peers: Peers
    ) -> None:
        self.informers, self.peers = informers, peers
        self._controller, self._lease = controller, lease
        self._starting, self._started_at = True, time.monotonic()
        self._stale = set(informers)
        self._halted: dict[Scope, _Halt] = {}
        self._contested: dict[str, float] = {}
        self._hidden: set[str | None] = set()
        """The namespaces whose groups cannot be watched."""

    def _all(self) -> list[Informer]:
        return [each for informer in self.informers for each in (informer, *informer.apart.values())]

    def _current_at(self) -> dict[str | None, float]:
        """For each namespace, up to when the view is complete for at least one kind."""
        own: dict[str | None, float] = {}
        needed: dict[str | None, float] = {}
        for informer in filter(_halts, self.informers):
            times, pick = (own, max) if _scope(informer)[0] else (needed, min)
            times[informer.namespace] = pick(
                times.get(informer.namespace, informer.current_at), informer.current_at
            )
        return {namespace: min(at, needed.get(namespace, at)) for namespace, at in own.items()}

    def in_sync_until(self) -> float:
        """When there will be nothing left to serve if no further proof comes, on the monotonic clock."""
        return -math.inf if self._starting else max(self._current_at().values(), default=-math.inf) + STALE

    def in_sync(self) -> bool:
        return time.monotonic() < self.in_sync_until()

    def staleness(self) -> float:
        """How many seconds old the view of an object that is being served may be, at worst."""
        current = (each.current_at for each in self._all() if _halts(each) and each not in self._stale)
        return time.monotonic() - min(current, default=-math.inf)

    def current_at(self, owner: Owner) -> float:
        """Up to when the cache has every change to this object, on the monotonic clock."""
        for informer in self.informers:
            if informer.resource == custom(owner.kind) and informer.namespace in (None, owner.namespace):
                return informer.apart.get(owner.namespace, informer).current_at
        return -math.inf

    @property
    def failing(self) -> list[Informer]:
        return [
            informer
            for informer in self._all()
            if informer.error or (informer in self._stale and (informer.slow or not self._starting))
        ]

    @property
    def overlapping(self) -> set[str | None]:
        """The namespaces in which another operator is at work, whether or not we can see its Lease."""
        recent = time.monotonic() - 2 * CONTEST_REPORTS
        return self.peers.shared | {namespace for namespace, at in self._contested.items() if at > recent}

    def problems(self) -> list[str]:
        """Why some objects are not served, or soon will not be."""
        failures = map(_problem, self.failing)
        ceded = (
            f"{f'namespace {namespace}' if namespace else 'every namespace'} is served under the Lease {name}"
            for namespace, name in self.peers.ceded.items()
        )
        return [*dict.fromkeys(failures), *ceded]

    def _has_started(self) -> bool:
        """A new replica must not replace an old one while it is still listing what that one serves.

        It stops waiting for a slow namespace only for the sake of the others.
        """
        patient, informers = time.monotonic() < self._started_at + STALE, self._all()
        unlisted = [each for each in informers if not (each.in_sync or each.refused)]
        slow = {each.namespace for each in unlisted if each.slow and _halts(each)}
        others = None not in slow and any(each.namespace not in slow for each in informers)
        return others and all((each.error or each.slow) and not patient for each in unlisted)

    def update(self) -> None:
        stale = {informer for informer in self._all() if not informer.in_sync}
        if not self._starting:
            for informer in stale - self._stale:
                _log.error("watch:halted", extra={**informer.about, "error": informer.error})
            for informer in self._stale - stale:
                _log.info("watch:resumed", extra=informer.about)
        self._stale, self._starting = stale, self._starting and not self._has_started()
        self._follow_groups([informer for informer in stale if informer.resource == GROUPS])
        self._report_contests()
        oldest = time.monotonic() - STALE
        self.peers.announce(namespace for namespace, at in self._current_at().items() if at > oldest)
        self._halt_only(
            {*map(_scope, filter(_halts, stale)), *((None, namespace) for namespace in self.peers.ceded)}
        )

    def _follow_groups(self, stale: Sequence[Informer]) -> None:
        """With no CRD there are no groups. Any other failure may hide a change, so known members wait."""
        for informer in stale:
            if informer.no_crd:
                informer.store.complete(informer.namespace, set(), informer.store.newest)
        if (hidden := {informer.namespace for informer in stale if not informer.no_crd}) != self._hidden:
            self._hidden = hidden
            self._controller.cache.hide_groups(hidden)

    def _halt_only(self, scopes: set[Scope]) -> None:
        now, shared, term = time.time(), self.peers.shared, self._lease.term
        ended = {scope: self._halted.pop(scope) for scope in self._halted.keys() - scopes}
        for scope in scopes:
            if scope not in self._halted:
                self._controller.halt(*scope)
                before = (halt.last_seen for other, halt in ended.items() if _overlap(scope, other))
                self._halted[scope] = _Halt(now, min([now - STALE, *before]))
            halt = self._halted[scope]
            if shared and (scope[1] is None or shared & {scope[1], None}):
                self._halted[scope] = _Halt(now, now - STALE)
            elif term and term.at > halt.since:  # The last leader may have stopped long before we started.
                self._halted[scope] = _Halt(halt.since, min(halt.last_seen, term.last_seen))
        for scope, halt in ended.items():
            # Whoever served the namespace may have gone on launching until we saw it stop.
            last_launch = min(max(halt.since + POLL, term.last_launch if term else 0), now)
            self._controller.resume(*scope, handover=Handover(now, halt.last_seen, last_launch))

    def _report_contests(self) -> None:
        now = time.monotonic()
        for namespace in self._controller.contested:
            self.peers.suspect(namespace)
            if now > self._contested.get(namespace, -math.inf) + CONTEST_REPORTS:
                self._contested[namespace] = now
                _log.warning("status:contested", extra={"namespace": namespace})
        self._controller.contested.clear()

    async def run(self) -> None:
        while True:
            self.update()
            await asyncio.sleep(POLL / 5 if self._starting else POLL)
