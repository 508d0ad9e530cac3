"""Whether a round has what it needs: how the slot that it needs of each upstream stands."""

import math
from enum import IntEnum, auto
from typing import NamedTuple

from basalt.api.instant import stamp
from basalt.api.reasons import UPSTREAM_WAITS, Outcome, Problem, Reason
from basalt.api.status.ledger import Served, SlotRecord
from basalt.api.status.run import Run, Trigger
from basalt.api.status.summary import Status
from basalt.cadence import rounds
from basalt.core.order.graph import Node
from basalt.core.order.record import entry_at, index_after, open_slots
from basalt.core.status.conditions import if_false
from basalt.core.status.readiness import BLOCKED, QUEUE_CONSUMED, Readiness
from basalt.core.turn import View
from basalt.core.verdicts import START, Verdict, Wait


class Lack(IntEnum):
    """Why a slot has not succeeded. Of several upstreams, a round names the one with the highest value."""

    GOING = auto()
    """A run for it is active or waiting, or its time has yet to come."""
    UNSEEN = auto()
    """This leader cannot tell."""
    UNSERVED = auto()
    FAILED = auto()


class Unmet(NamedTuple):
    upstream: Node
    lack: Lack
    problem: Problem
    window: tuple[float, float] = (0, 0)
    """A run by hand from the first of these moments up to the second mends the slot."""
    foreign: bool = False
    """The slot was another cluster's."""


def _moment(view: View, upstream: Node, slot: float) -> float:
    """The round at `slot` needs the upstream's latest slot at or before this moment."""
    own, theirs = view.plan.cadence, upstream.cadence
    # The present cadences say nothing of a round from before an edit, so that goes by its own time.
    if own is None or theirs is None or (view.plan.follows_only and not own.holds(int(slot))):
        return slot
    return max(rounds.needed(own, theirs, int(slot)), min(slot, _since(upstream)))


def _since(upstream: Node) -> float:
    return (upstream.status and upstream.status.ledger and upstream.status.ledger.since) or 0


def _slot_at(upstream: Node, record: SlotRecord, moment: float) -> float:
    """The upstream's latest slot at or before a moment, or 0 if it has had none."""
    planned = (upstream.cadence and rounds.latest(upstream.cadence, int(moment))) or 0
    entry = entry_at(record, moment)
    return max(planned if planned > _since(upstream) else 0, entry.at if entry else 0)


def next_round(view: View, slot: float) -> float:
    """When a round is overtaken. A slot that an edit has put in the past overtakes nothing."""
    cadence, since = view.plan.cadence, view.ledger.since or 0
    return (cadence and cadence.next_after(int(max(slot, since)))) or math.inf


def _unfinished(status: Status, record: SlotRecord, moment: float) -> float | None:
    """The upstream's latest slot at or before a moment, if that has no outcome yet."""
    assert status.ledger is not None
    entry, unaccepted = entry_at(record, moment), [status.ledger.next]
    doubted = status.ledger.unconfirmed
    if doubted and index_after(record, moment) >= index_after(record, doubted.scheduled_at):
        unaccepted.append(min(doubted.scheduled_at, moment))
    slot = max((each for each in (*open_slots(status), *unaccepted) if each and each <= moment), default=None)
    return slot if slot and (entry is None or entry.at <= slot) else None


def _wait_of(node: Node, slot: float) -> Problem | None:
    """What keeps the node's latest round up to that slot open."""
    for run in reversed(node.status.waiting) if node.status else ():
        if run.scheduled_at <= slot and run.reason in UPSTREAM_WAITS:
            return Problem(run.reason, run.message or "")
    return None


def _why_unfinished(view: View, upstream: Node, slot: float) -> Problem:
    """The cause may lie further up the chain."""
    cause, node = _wait_of(upstream, slot), upstream
    if view.plan.follows_only and cause and cause.reason is Reason.UPSTREAM_NOT_DONE:
        cause = None  # Otherwise each step of a chain would rewrite the status of all the later ones.
    for _ in range(rounds.MAX_DEPTH if cause and not view.plan.follows_only else 0):
        node = min(node.waits_for, key=lambda each: each.name, default=node)
        if (further := _wait_of(node, slot)) in (None, cause):
            break
        cause = further
    return cause or Problem(
        Reason.UPSTREAM_NOT_DONE, f"{upstream.name} has not finished its slot {stamp(slot)}"
    )


def _is_repair(run: Run, slot: float, by_slot: float, by_hand: float) -> bool:
    """Whether the success of a run that has yet to end would mend a slot, or stand in for it."""
    if run.is_trial:
        return False
    if run.trigger is Trigger.MANUAL and run.requested_at is None:
        return slot <= run.scheduled_at < by_hand
    return run.scheduled_at == slot or slot < run.scheduled_at < by_slot


def _is_foreign(status: Status, entry: Served | None, slot: float) -> bool:
    duty = status.ledger and status.ledger.duty
    if not (duty and slot) or (entry and entry.outcome):
        return False
    return not duty.holds(slot) or bool(entry and entry.foreign and entry.at == slot)


def _unmet(view: View, upstream: Node, round_: float, by_slots_alone: bool = False) -> Unmet | None:
    name, status = upstream.name, upstream.status
    if status is None or (record := upstream.record) is None:
        return Unmet(upstream, Lack.UNSEEN, Problem(Reason.UPSTREAM_NOT_DONE, f"{name} is not being served"))
    moment = _moment(view, upstream, round_)
    if going := _unfinished(status, record, moment):
        return Unmet(upstream, Lack.GOING, _why_unfinished(view, upstream, going))
    entry = entry_at(record, moment)
    if entry and entry.outcome is Outcome.SUCCEEDED:
        return None

    slot, own, theirs = _slot_at(upstream, record, moment), view.plan.cadence, upstream.cadence
    following = own.next_after(int(round_)) if own else None
    by_slot = _slot_at(upstream, record, _moment(view, upstream, following)) if following else math.inf
    by_hand = max(next_round(view, round_), (theirs and theirs.next_after(int(moment))) or 0)
    later = record.slots[index_after(record, moment) :]
    if any(each.outcome is Outcome.SUCCEEDED and each.at < by_slot for each in later):
        return None
    if slot <= (record.manual_success or -1) < by_hand and not by_slots_alone:
        return None

    foreign = not upstream.hindrance and _is_foreign(status, entry, slot)
    if upstream.hindrance:
        lack, problem = Lack.UNSERVED, upstream.hindrance
    elif foreign:
        message = f"the slot {stamp(slot)} of {name} was another cluster's; run {name} by hand in this one"
        lack, problem = Lack.UNSERVED, Problem(Reason.UPSTREAM_NOT_DONE, message)
    elif entry and entry.outcome:
        message = f"the slot {stamp(slot)} of {name} ended as {entry.outcome}; retry it, or run it by hand"
        lack, problem = Lack.FAILED, Problem(Reason.UPSTREAM_FAILED, message)
    else:
        why = f"served no slot since {stamp(entry.at)}" if entry else f"had no slot up to {stamp(moment)}"
        lack, problem = Lack.UNSERVED, Problem(Reason.UPSTREAM_NOT_DONE, f"{name} has {why}")
    if any(_is_repair(run, slot, by_slot, by_hand) for run in (*status.active, *status.waiting)):
        lack = Lack.GOING
    return Unmet(upstream, lack, problem, (slot, by_hand), foreign and lack is not Lack.GOING)


def unmet(view: View, slot: float) -> list[Unmet]:
    """What the round at this time still lacks, with what a person most needs to know first."""
    node = view.seen.node
    if node is None:
        return []
    if node.fault:
        return [Unmet(node, Lack.UNSEEN, node.fault)]
    found = (_unmet(view, upstream, slot) for upstream in node.upstreams)
    return sorted(filter(None, found), key=lambda each: -each.lack)


def upstreams_succeeded(run: Run, view: View) -> Verdict:
    found = view.is_open(run) and unmet(view, run.scheduled_at)
    return Wait(problem=found[0].problem, holds_later_slots=True) if found else START


def mended_by_hand(view: View, round_: float) -> list[Unmet]:
    """The slots in whose place a round has an upstream's latest manual run."""
    upstreams = view.seen.node.upstreams if view.seen.node else ()
    met = (each for each in upstreams if not _unmet(view, each, round_))
    return list(filter(None, (_unmet(view, each, round_, by_slots_alone=True) for each in met)))


def was_never_due(view: View, run: Run) -> bool:
    """Whether no earlier leader can have launched a run, because an upstream's success is still lacking.

    A leader may have seen a success and gone before status had it. That run has then ended as Unknown.
    """
    if run.count or not view.is_open(run):
        return False
    for upstream, lack, _, (slot, _), _ in unmet(view, run.scheduled_at):
        ended = upstream.status.recent_runs if upstream.status and lack is not Lack.GOING else ()
        lost = any(each.outcome is Outcome.UNKNOWN and each.scheduled_at >= slot for each in ended)
        if lack is not Lack.UNSEEN and not lost:
            return True
    return False


def hindrance(view: View) -> Problem | None:
    """Why this object's followers will get no success from it until a person acts."""
    name, node = view.definition.owner.name, view.seen.node
    running = [each.name for each in view.seen.cron_jobs if not (each.suspended or each.gone)]
    if view.ledger.deferring and running:
        why = f"CronJob {running[0]} still runs the slots of {name}, and cannot be followed; hand it over"
    elif node and node.is_too_deep:
        why = f"{name} is {rounds.MAX_DEPTH} joins of different cadences deep, which is the limit"
    elif node and node.cadence is None:
        why = f"the slots of {name} are not known; its own status says why"
    else:
        return None
    return Problem(Reason.UPSTREAM_UNUSABLE, f"after: {why}")


def fault(view: View) -> Problem | None:
    """Why the object is `Stalled`."""
    problem = view.seen.node.fault if view.seen.node else None
    return problem and (view.plan.fault or problem)


def hindered(view: View) -> Readiness | None:
    """A queue that nobody consumes is named first, as it is the object's own trouble."""
    for upstream in view.seen.node.upstreams if view.seen.node else ():
        if upstream.hindrance and not if_false(view.status, QUEUE_CONSUMED):
            return BLOCKED, f"{upstream.hindrance.reason}: {upstream.hindrance.message}"
    return None
