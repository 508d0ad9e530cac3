"""Whether a follower's run may start: how the latest slot of each upstream, at or before its own, stands."""

from typing import NamedTuple

from basalt.api.instant import stamp
from basalt.api.ledger import SlotRecord
from basalt.api.reasons import Outcome, Problem, Reason
from basalt.api.run import Run, Trigger
from basalt.api.status import Status
from basalt.core.order.graph import Node
from basalt.core.order.record import entry_at, index_after, open_slots
from basalt.core.turn import View

MAX_DEPTH = 100
"""How far up a chain of followers is searched for a run that is still to come."""


class Standing(NamedTuple):
    slot: float
    problem: Problem | None = None
    """None if the slot has succeeded."""
    settled: bool = False
    """Only a person can still make it succeed."""
    outcome: Outcome | None = None


def _not_done(node: Node, slot: float, why: str, settled: bool = False) -> Standing:
    return Standing(slot, Problem(Reason.UPSTREAM_NOT_DONE, f"{node.name} {why}"), settled)


def _of_latest_slot(node: Node, status: Status, record: SlotRecord, until: float) -> Standing:
    assert status.ledger is not None
    entry, unaccepted = entry_at(record, until), [status.ledger.next]
    if status.ledger.unconfirmed and index_after(record, until) == len(record.slots):
        unaccepted.append(min(status.ledger.unconfirmed.scheduled_at, until))
    going = max((slot for slot in (*open_slots(status), *unaccepted) if slot and slot <= until), default=None)
    if going and (entry is None or entry.at <= going):
        return _not_done(node, going, f"has not finished its slot {stamp(going)}")
    slot = entry.at if entry else 0
    if (entry and entry.outcome is Outcome.SUCCEEDED) or slot <= (record.manual_success or -1):
        return Standing(slot)
    if entry is None:
        return _not_done(node, 0, f"has had no slot up to {stamp(until)}", settled=True)
    if entry.outcome is None:
        return _not_done(node, slot, f"has served no slot since {stamp(slot)}", settled=True)
    message = f"the slot {stamp(slot)} of {node.name} ended as {entry.outcome}; retry it, or run it by hand"
    return Standing(slot, Problem(Reason.UPSTREAM_FAILED, message), True, entry.outcome)


def standing(node: Node, until: float, known: dict[Node, Standing], depth: int = 0) -> Standing:
    """`known` holds the answers for this `until`, since several ways can lead to one upstream."""
    if node not in known:
        known[node] = _standing(node, until, known, depth)
    return known[node]


def _standing(node: Node, until: float, known: dict[Node, Standing], depth: int) -> Standing:
    status = node.status
    if not (node.plan and status and status.ledger and (record := status.ledger.record)):
        return _not_done(node, until, "is not being served")
    own = _of_latest_slot(node, status, record, until)
    if not node.plan.follows_only or depth >= MAX_DEPTH:
        return own
    if node.fault:
        return _not_done(node, until, "is stalled", settled=True)
    # Its slots come from its own upstreams, so the one that counts may not have been accepted yet.
    theirs = [standing(upstream, until, known, depth + 1) for upstream in node.upstreams]
    needed = min(each.slot for each in theirs)
    if own.slot >= needed:
        return own
    if later := [at for at in (*open_slots(status), *(each.at for each in record.slots)) if at > until]:
        return _of_latest_slot(node, status, record, min(later))
    if (record.manual_success or 0) >= needed:
        return Standing(needed)
    cause = next((each for each in theirs if each.problem), None)
    return cause or _not_done(node, needed, f"has not run since {stamp(needed)}", bool(status.suspended))


def _still_counts(found: Standing, run: Run, several: bool) -> bool:
    """With `after` alone every upstream has succeeded anew. Only one with this very slot is waited for.

    That keeps the branches of a diamond in step, even after one of them has failed.
    """
    passed_over = several and found.outcome in (Outcome.SKIPPED, Outcome.MISSED)
    return found.slot == run.scheduled_at and not passed_over


def obstacle(run: Run, view: View) -> Standing | None:
    """What keeps a run from starting. A run that a person asked for waits for no upstream."""
    node = view.seen.node
    if node is None or not node.upstreams or run.trigger is not Trigger.SCHEDULE:
        return None
    if node.fault:
        return Standing(run.scheduled_at, node.fault)
    known: dict[Node, Standing] = {}
    found = [standing(upstream, run.scheduled_at, known) for upstream in node.upstreams]
    unmet = [each for each in found if each.problem]
    if run.due_at:
        unmet = [each for each in unmet if _still_counts(each, run, len(found) > 1)]
    return max(unmet, key=lambda each: each.settled, default=None)
