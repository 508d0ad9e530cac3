"""Which objects this replica may serve now. It halts the others, and resumes them when it can.

Objects are halted while a watch that they depend on is out of sync, and while another operator serves their
namespace. A kind of Basalt's own holds up only that kind. Jobs, Pods and CronJobs hold up their namespace.
A kind that is only referred to halts nothing here, as it bears only on the objects that name it.
"""

import asyncio
import logging
import math
import time
from collections.abc import Sequence

from basalt.api.names import Kind
from basalt.cluster.informer import STALE, Informer
from basalt.cluster.lease import Lease
from basalt.cluster.peers import Peers
from basalt.cluster.resources import GROUPS, KINDS, REFERENCED
from basalt.core.state import Handover
from basalt.runtime.controller import Controller

POLL = 0.25
CONTEST_REPORTS = 60
"""How often a namespace is reported whose status someone else keeps writing."""

Scope = tuple[Kind | None, str | None]
"""A kind and a namespace, where None stands for all."""

_KIND_OF = {resource: kind for kind, resource in KINDS.items()}
_log = logging.getLogger(__name__)


def _scope(informer: Informer) -> Scope:
    return _KIND_OF.get(informer.resource), informer.namespace


class Coverage:
    def __init__(
        self, informers: Sequence[Informer], controller: Controller, lease: Lease, peers: Peers
    ) -> None:
        self.informers, self.peers = informers, peers
        self._controller, self._lease = controller, lease
        self._starting, self._started_at = True, time.monotonic()
        self._stale = set(informers)
        self._halting = {informer for informer in informers if informer.resource not in REFERENCED}
        self._halted: dict[Scope, float] = {}
        """Since when nobody has served each, on the wall clock."""
        self._contested: dict[str, float] = {}
        self._hidden: set[str | None] = set()
        """The namespaces whose groups cannot be watched."""

    def _current_at(self) -> dict[str | None, float]:
        """For each namespace, up to when the view is complete for at least one kind."""
        own: dict[str | None, float] = {}
        needed: dict[str | None, float] = {}
        for informer in self._halting:
            times, pick = (own, max) if informer.resource in _KIND_OF else (needed, min)
            times[informer.namespace] = pick(
                times.get(informer.namespace, informer.current_at), informer.current_at
            )
        return {namespace: min(at, needed.get(namespace, at)) for namespace, at in own.items()}

    def in_sync_until(self) -> float:
        """When there will be nothing left to serve if no further proof comes, on the monotonic clock."""
        return -math.inf if self._starting else max(self._current_at().values()) + STALE

    def in_sync(self) -> bool:
        return time.monotonic() < self.in_sync_until()

    def staleness(self) -> float:
        """How many seconds old the view of an object that is being served may be, at worst."""
        current = (informer.current_at for informer in self._halting - self._stale)
        return time.monotonic() - min(current, default=-math.inf)

    @property
    def failing(self) -> list[Informer]:
        return [
            informer
            for informer in self.informers
            if informer.error or (informer in self._stale and not self._starting)
        ]

    @property
    def overlapping(self) -> set[str | None]:
        """The namespaces in which another operator is at work, whether or not we can see its Lease."""
        recent = time.monotonic() - 2 * CONTEST_REPORTS
        return self.peers.shared | {namespace for namespace, at in self._contested.items() if at > recent}

    def problems(self) -> list[str]:
        """Why some objects are not served, or soon will not be."""
        failures = (informer.error or f"the view of {informer} is out of date" for informer in self.failing)
        ceded = (
            f"{f'namespace {namespace}' if namespace else 'every namespace'} is served under the Lease {name}"
            for namespace, name in self.peers.ceded.items()
        )
        return [*dict.fromkeys(failures), *ceded]

    def _has_started(self) -> bool:
        """A new replica must not replace an old one while it is still listing what that one serves."""
        patient = time.monotonic() < self._started_at + STALE
        return all(
            informer.in_sync or informer.refused or (informer.error and not patient)
            for informer in self.informers
        )

    def update(self) -> None:
        stale = {informer for informer in self.informers if not informer.in_sync}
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
            {*map(_scope, stale & self._halting), *((None, namespace) for namespace in self.peers.ceded)}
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
        for scope in scopes:
            if scope not in self._halted:
                self._controller.halt(*scope)
            if scope not in self._halted or (shared and (scope[1] is None or shared & {scope[1], None})):
                self._halted[scope] = now
        for scope in self._halted.keys() - scopes:
            since = self._halted.pop(scope)
            # Whoever served the namespace may have gone on launching until we saw it stop.
            last_launch = min(max(since + POLL, term.last_launch if term else 0), now)
            self._controller.resume(*scope, handover=Handover(now, since - STALE, last_launch))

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
