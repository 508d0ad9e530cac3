"""`after` as a source of slots, and the slots that their upstreams have left behind."""

from basalt.api.policy import CatchUp
from basalt.api.reasons import Outcome
from basalt.core import slots
from basalt.core.admission import MAX_WAITING
from basalt.core.launching import give_up
from basalt.core.order.graph import Node
from basalt.core.order.record import open_slots
from basalt.core.order.upstreams import Standing, obstacle, standing
from basalt.core.turn import Turn, View


def _newest_success(node: Node) -> float:
    record = node.status and node.status.ledger and node.status.ledger.record
    return (record.newest_success or 0) if record else 0


def _passed_by(view: View, upstream: Node, since: float, until: float) -> list[float]:
    """Slots of a lone upstream that ended together with a later one, or under `All` will end after it."""
    assert upstream.status and upstream.status.ledger and upstream.status.ledger.record
    served = upstream.status.ledger.record.slots
    found = {each.at for each in served if each.outcome is Outcome.SUCCEEDED and not each.on_request}
    if view.plan.policy.catch_up is CatchUp.ALL:
        found.update(open_slots(upstream.status))
    return sorted(slot for slot in found if max(since, view.ledger.through) < slot < until)


def accept_due(turn: Turn) -> None:
    """With `after` alone, accept a run once every upstream has succeeded anew."""
    ledger, node = turn.ledger, turn.seen.node
    if node is None or not turn.plan.follows_only or turn.definition.halted or ledger.deferring:
        ledger.followed = None
        return
    # Like any slot, one from before the follower's creation or resumption does not fire.
    since = ledger.through - 1 if ledger.followed is None else int(turn.now) - 1
    followed = {each.name: (ledger.followed or {}).get(each.name, since) for each in node.upstreams}
    ledger.followed = followed
    newest = {each: _newest_success(each) for each in node.upstreams}
    if node.fault or any(at <= followed[each.name] for each, at in newest.items()):
        return
    latest, first = max(newest.values()), node.upstreams[0]
    earlier = _passed_by(turn, first, followed[first.name], latest) if len(newest) == 1 else []
    # Two runs cannot share a slot, and a manual run of an upstream can fall in the second of the last one.
    slot = max(latest, ledger.through + 1)
    known: dict[Node, Standing] = {}
    for upstream, at in newest.items():
        followed[upstream.name] = latest if standing(upstream, latest, known).slot == latest else at
    for each in (*earlier, slot):
        run = turn.slot_run(each)
        run.due_at = turn.now
        slots.accept(turn, run, newest=each == slot)
    ledger.through = slot
    # The upstreams may have moved on by the time of a crash, so the run is in status before it is launched.
    turn.next_sequence()


def give_up_stranded(turn: Turn) -> None:
    """Where slots queue, one whose upstream has failed must not stay for ever, or hold up later ones."""
    waiting = slots.waiting_slots(turn)
    if not (turn.plan.after and waiting):
        return
    later_is_free = False
    for later, run in enumerate(reversed(waiting)):
        found = obstacle(run, turn)
        later_is_free |= found is None
        if found and found.problem:
            passed = later_is_free or run.scheduled_at < (turn.status.last_schedule_time or 0)
            crowded = later >= MAX_WAITING and turn.plan.policy.catch_up is not CatchUp.ALL
            if crowded or (found.settled and passed):
                give_up(turn, run, found.problem)


def has_ended(view: View) -> str | None:
    """The name of an upstream that will never succeed anew by itself, if there is one."""
    for upstream in view.seen.node.upstreams if view.seen.node else ():
        status, followed = upstream.status, (view.ledger.followed or {}).get(upstream.name, 0)
        if status is None or status.active or status.waiting or _newest_success(upstream) > followed:
            continue
        if any(each.reason in ("NoMoreSlots", "AlreadyPassed") for each in status.conditions):
            return upstream.name
    return None
