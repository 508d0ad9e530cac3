"""Signs that no operator is serving an object, taken only from what the user is allowed to read."""

import time
from contextlib import suppress

import click

from basalt.api import names
from basalt.api.instant import instant, stamp
from basalt.api.status import Status
from basalt.cli.live.connection import Cluster, status_of, title
from basalt.cluster import lease
from basalt.cluster.client import ApiError, Json
from basalt.cluster.resources import LEASES
from basalt.core import annotations

LATE = 30
"""After this many seconds, work counts as overdue. A failover and the usual clock skew are shorter."""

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
    real = claim and claim.by_hand and claim.managers == (names.FIELD_MANAGER,)
    return claim if claim and real and claim.value != accepted else None


def overdue_work(body: Json) -> str | None:
    """Work on this object that a leader would have done by now, in words, or None if there is none."""
    status, long_ago = status_of(body), time.time() - LATE
    if status.next_run_time and status.next_run_time < long_ago:
        return f"{title(body)} was due at {stamp(status.next_run_time)}"
    if status.ledger is None and instant(body["metadata"]["creationTimestamp"]) < long_ago:
        return f"{title(body)} has never been looked at"
    if (claim := pending_claim(body)) and claim.at and claim.at < long_ago:
        return f"a run of {title(body)} was asked for at {stamp(claim.at)}"
    return None


def obstacle(status: Status) -> str | None:
    """Why waiting runs cannot start until a person acts, or None if they can."""
    for each in status.conditions:
        if each.type == "Ready" and (each.status == "False" or each.reason == "WaitingForCronJob"):
            return each.message
    return None


def unheld_lease(cluster: Cluster) -> str | None:
    """A sentence if no replica holds a Lease. None if one does, or if the user may not list Leases.

    None does not prove that an object is served, as the Lease may be for other namespaces.
    """
    selector = ",".join(map("=".join, lease.LABELS.items()))
    with suppress(ApiError):
        specs = [each.get("spec", {}) for each in cluster.items(LEASES.path(), labelSelector=selector)]
        renewals = [
            instant(spec["renewTime"]) for spec in specs if spec.get("holderIdentity") and "renewTime" in spec
        ]
        if max(renewals, default=0) < time.time() - LATE:
            return "no replica holds a Lease"
    return None


class LeaderCheck:
    """Tells a command that waits when there has been no sign of a leader for a while."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._look_at = time.monotonic() + LATE / 2
        self._sign: str | None = None

    def absence(self, body: Json) -> str | None:
        """The sign that no operator leads, once two checks in a row have found one."""
        if time.monotonic() < self._look_at:
            return None
        before, self._sign = self._sign, overdue_work(body) or unheld_lease(self._cluster)
        self._look_at = time.monotonic() + LATE / 2
        return before and self._sign
