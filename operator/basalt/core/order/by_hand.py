"""Trying a chain by hand: a follower with no frequency runs once every upstream has been run by hand.

`ledger.by_hand` has each upstream's manual run that was the latest at the follower's last round. One that
has mended a slot is used up by that round.
"""

from collections.abc import Sequence

from basalt.api.status import history
from basalt.api.status.run import Trigger
from basalt.core.annotations import MAX_VALUE
from basalt.core.order.following import is_paused
from basalt.core.order.graph import Node
from basalt.core.order.memory import OrderMemory
from basalt.core.order.upstreams import mended_by_hand, unmet
from basalt.core.requests.manual_runs import accept_manual, manual_run
from basalt.core.slots.cursor import Findings, Kept
from basalt.core.turn import Turn, TurnView, View


def _latest(upstreams: Sequence[Node]) -> dict[str, float]:
    records = ((each.name, each.record) for each in upstreams)
    return {name: record.manual_success or 0 for name, record in records if record}


def _mends_an_open_round(view: View) -> bool:
    return any(mended_by_hand(view, run.scheduled_at) for run in view.status.waiting if view.is_open(run))


def _newly_mended(view: View) -> int | None:
    """The current round, if it never waited, and a run by hand has just given it all that it needs."""
    used, node, cadence = view.ledger.by_hand, view.seen.node, view.plan.cadence
    if not (used and node and cadence) or _latest(node.upstreams).items() <= used.items():
        return None
    slot, status = cadence.last_before(int(view.now) + 1) or 0, view.status
    runs = (*status.active, *status.waiting, view.ledger.unconfirmed)
    known = [status.last_schedule_time or 0, view.definition.created, view.ledger.since or 0]
    known += (run.scheduled_at for run in runs if run and run.trigger is Trigger.SCHEDULE)
    known += (each.slot for each in history.entries(status) if each.trigger is Trigger.SCHEDULE)
    if slot <= max(known) or unmet(view, slot):
        return None
    is_new = any(used.get(each.upstream.name, slot) < each.window[0] for each in mended_by_hand(view, slot))
    return slot if is_new else None


def round_of_a_pause(view: TurnView) -> Findings:
    """A round that a whole chain slept through does not wait after the resume, but it can still be mended."""
    if not is_paused(view) and (slot := _newly_mended(view)) and slot <= view.ledger.through:
        yield Kept(slot)


def follow(turn: Turn) -> None:
    ledger, node, memory = turn.ledger, turn.seen.node, turn.memory[OrderMemory]
    a_round_is_due, memory.released = memory.released, False
    if node is None or not turn.plan.follows_only or ledger.deferring:
        ledger.by_hand = None
        return
    latest, earlier = _latest(node.upstreams), ledger.by_hand or {}
    used = latest | {each.name: earlier[each.name] for each in node.upstreams if each.name in earlier}
    all_ran = all(latest.get(each.name, 0) > used.get(each.name, 0) for each in node.upstreams)
    # What becomes due in a pause is dropped, so that no resume releases it.
    if a_round_is_due or (is_paused(turn) and (all_ran or _newly_mended(turn))):
        used |= latest
    elif all_ran and not node.fault and not _mends_an_open_round(turn):
        request = f"after {', '.join(latest)}"[:MAX_VALUE]
        accept_manual(turn, manual_run(turn, request, max(latest.values())))
        used |= latest
    ledger.by_hand = used
