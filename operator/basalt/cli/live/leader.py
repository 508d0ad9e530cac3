"""Signs that no operator is serving an object, taken only from what the user is allowed to read."""

import time
from typing import NamedTuple

import click

from basalt.api import names
from basalt.api.instant import instant, stamp
from basalt.cli.live import leases
from basalt.cli.live.bodies import salvaging, status_of, title
from basalt.cli.live.connection import Cluster, CommandError
from basalt.cluster.client import Json
from basalt.core import annotations

LATE = 30
"""After this many seconds, work counts as overdue. A failover and the usual clock skew are shorter."""
LONGEST_LAG = 15 * 60
"""Under load, a leader launches first and writes status later. It is never this many seconds behind."""
LONGEST_REDIS_LAG = 2 * 3600
"""Redis itself records which messages were sent, so their successes are written to status at leisure."""

pickup = click.option(
    "--pickup-timeout",
    "pickup",
    type=click.IntRange(1),
    default=20,
    metavar="SECONDS",
    help="How long an operator may take to accept the request. Default: 20.",
)


def pending_claim(body: Json) -> annotations.Annotation | None:
    """The request for a manual run that is on the object, and not yet in its status."""
    claim = annotations.read(body["metadata"], names.RUN_CLAIMED)
    accepted = body.get("status", {}).get("ledger", {}).get("claim")
    return claim if claim and claim.is_basalts and claim.value != accepted else None


class Work(NamedTuple):
    undone: str
    """Completes "no operator has"."""
    since: float


@salvaging
def overdue(body: Json, now: float, leading: bool | None = None) -> Work | None:
    """Work on this object that a leader would have done, and written down, by now."""
    status, long_ago = body.get("status") or {}, now - LATE
    if "nextRunTime" in status and (due := instant(status["nextRunTime"])) < long_ago:
        at_leisure = leading is not False and status.get("ledger", {}).get("target", "").startswith("redis")
        if not at_leisure or due < now - LONGEST_REDIS_LAG:
            return Work(f"served the slot that was due at {stamp(due)}", due)
    if "ledger" not in status and (created := instant(body["metadata"]["creationTimestamp"])) < long_ago:
        return Work("ever looked at it", created)
    if (claim := pending_claim(body)) and claim.at and claim.at < long_ago:
        return Work(f"taken up the run that was asked for at {stamp(claim.at)}", claim.at)
    return None


def overdue_work(body: Json, now: float, leading: bool | None = None) -> str | None:
    work = overdue(body, now, leading)
    return work and f"of {title(body)}, none has {work.undone}"


def obstacle(body: Json) -> str | None:
    """Why waiting runs cannot start until a person acts, or None if they can."""
    for each in status_of(body).conditions:
        if each.type == "Ready" and (each.status == "False" or each.reason == "WaitingForCronJob"):
            return each.message
    return None


def unheld_lease(cluster: Cluster) -> str | None:
    found = cluster.run(leases.leadership(cluster.api, cluster.namespace))
    return leases.NO_LEASE if found.leading is False else None


class LeaderCheck:
    """Keeps a command from waiting for ever while no operator leads."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._look_at = time.monotonic() + LATE / 2
        self._sign: str | None = None

    def require(self, body: Json, idle: bool, consequence: str) -> None:
        """End the command once two checks in a row have found a sign that no operator leads."""
        if idle and time.monotonic() >= self._look_at:
            before, self._sign = self._sign, overdue_work(body, time.time()) or unheld_lease(self._cluster)
            self._look_at = time.monotonic() + LATE / 2
            if before and self._sign:
                raise CommandError(f"no operator seems to be leading ({self._sign}); {consequence}")
