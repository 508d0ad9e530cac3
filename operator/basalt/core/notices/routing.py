"""What a receiver routes a notice by: the cluster's name, and the severity, runbook and labels of `notices`.

An Alertmanager knows an alert by its labels, so an edit of them makes another alert. Status therefore keeps
the routing that the incidents were sent with, and each call also ends the alerts of the routings before it.
A routing is forgotten once its alerts would have ended by themselves.
"""

from dataclasses import replace

from basalt.api.status.ledger import Incident, Ledger, Routing
from basalt.core.launch import ALERT_LASTS
from basalt.core.turn import Turn, View

MAX_FORMER = 4
_NONE = Routing()


def wanted(view: View) -> Routing | None:
    notices, cluster = view.plan.notices, view.seen.cluster_name
    if notices:
        routing = Routing(cluster, notices.severity, notices.runbook, notices.labels or None)
    elif view.plan.fault and view.ledger.routing:
        # `notices` may be what cannot be read, which does not mean that it has gone.
        routing = replace(view.ledger.routing, cluster_name=cluster)
    else:
        routing = Routing(cluster)
    return None if routing == _NONE else routing


def follow(turn: Turn) -> bool:
    """Bring the incidents' routing up to date. Returns whether it has changed."""
    ledger, routing = turn.ledger, wanted(turn)
    former = [each for each in ledger.former_routings or () if turn.now < (each.until or 0) + ALERT_LASTS]
    if has_changed := routing != ledger.routing:
        former.append(replace(ledger.routing or _NONE, until=turn.now))
    ledger.routing = routing
    ledger.former_routings = former[-MAX_FORMER:] if former and ledger.incidents else None
    return has_changed


def forget(turn: Turn) -> None:
    turn.ledger.routing = turn.ledger.former_routings = None


def of_incident(ledger: Ledger, incident: Incident) -> list[Routing]:
    """Each routing that was in force while the incident was open, oldest first."""
    found = []
    for former in ledger.former_routings or ():
        until = former.until or 0
        if until >= incident.since:
            found.append(former)
        if incident.resolved_at is not None and until > incident.resolved_at and found:
            return found
    return [*found, ledger.routing or _NONE]
