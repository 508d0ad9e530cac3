"""The life of a round. It is accepted as any slot is, and is open until it is due or has been overtaken.

With `after` alone the follower's cadence is that of its rounds, which is applied at the start of each turn.
So an edit of an upstream's cadence is an edit of the follower's.
"""

from dataclasses import replace

from basalt.api.instant import stamp
from basalt.api.policy import CatchUp, ConcurrencyPolicy
from basalt.api.reasons import UPSTREAM_WAITS, Problem, Reason
from basalt.api.status.run import Run
from basalt.cadence import Cadence, Fields, cadence_of
from basalt.cadence.rounds import needed, rounds_of
from basalt.core.definition import with_plan
from basalt.core.effects import Ended
from basalt.core.order import upgrade
from basalt.core.order.graph import Node
from basalt.core.order.upstreams import Lack, Unmet, is_open, next_round, unmet, was_never_due
from basalt.core.runs import lifecycle
from basalt.core.runs.admission import MAX_WAITING, slots_queue
from basalt.core.runs.launching import give_up
from basalt.core.slots import cursor
from basalt.core.state import Snapshot, State
from basalt.core.targets.table import target_of
from basalt.core.turn import Turn, View

PATIENCE = 60
"""How long a new leader holds a follower back for an upstream that it has yet to take over."""

_PAUSED = Problem(Reason.DEFINITION_CHANGED, "it was paused or suspended when its upstreams had succeeded")


def apply(state: State, seen: Snapshot, node: Node, now: float) -> None:
    """Give a follower with no frequency the cadence of its rounds."""
    definition, ledger, own = seen.definition, state.ledger, seen.definition.plan.cadence
    assert own is not None
    cadence: Cadence
    if theirs := node.upstream_cadences:
        cadence = rounds_of(own, theirs)
    elif ledger.cadence and ledger.next:
        # Only the next round is known. The later ones are counted when the upstream is back.
        cadence = replace(cadence_of(Fields(once=stamp(ledger.next))), words=own.words, key=ledger.cadence)
    else:
        cadence = replace(own, key=ledger.cadence or own.key)
    seen.definition = with_plan(definition, replace(definition.plan, cadence=cadence))
    if state.resuming and ledger.when == definition.when and not _lacks_an_upstream(View(state, seen, now)):
        ledger.when = seen.definition.when  # It has had no rounds yet, so this is no edit.


def _lacks_an_upstream(view: View) -> bool:
    node = view.seen.node
    if node is None or not view.plan.follows_only or view.now >= view.state.handover.at + PATIENCE:
        return False
    return not node.fault and any(each.status is None for each in node.upstreams)


def is_awaited(turn: Turn) -> bool:
    """Whether the rounds are unknown for a moment, because an upstream has yet to be taken over."""
    return _lacks_an_upstream(turn) and turn.wait_until(turn.state.handover.at + PATIENCE)


def paused_since(view: View) -> float | None:
    """If the object was paused at its last turn, the moment up to which it had accepted its rounds."""
    was_paused = view.status.suspended or (view.state.cadence is None and not view.state.resuming)
    return view.ledger.through if was_paused else None


def is_paused(view: View) -> bool:
    return view.plan.suspend or view.definition.paused is not None


def reopen_after_a_pause(turn: Turn, since: float) -> None:
    """Accept the rounds that began in a pause and are still open. A resume itself releases nothing."""
    cadence, until = turn.plan.cadence, turn.ledger.through
    if cadence is None or turn.definition.halted:
        return
    if any(isinstance(each, Ended) and each.run.scheduled_at > since for each in turn.effects):
        until = min(until, turn.state.handover.last_seen)  # Those that came in an outage have been counted.
    known = {run.scheduled_at for run in (*turn.status.active, *turn.status.waiting)}
    for slot in cadence.newest(int(since), max(int(until), int(since)), MAX_WAITING):
        lacks = {each.lack for each in unmet(turn, slot)}
        can_be_mended = lacks and not cadence.count(slot, max(int(turn.now), slot), limit=0)
        if slot not in known and Lack.UNSERVED not in lacks and (Lack.GOING in lacks or can_be_mended):
            cursor.accept(turn, turn.slot_run(slot), newest=True)


def _is_from_before_the_pipeline(view: View, run: Run, lacking: list[Unmet]) -> bool:
    """Objects that are created together between two slots of a round begin with the next one."""
    own = view.plan.cadence
    return own is not None and any(
        (each.lack, each.window[0], each.upstream.hindrance) == (Lack.UNSERVED, 0, None)
        and each.upstream.cadence is not None
        and needed(own, each.upstream.cadence, int(run.scheduled_at)) <= view.definition.created
        for each in lacking
    )


def _clear_doubt(turn: Turn, run: Run) -> None:
    """Once a round has become due, nothing shows any more that it still waited when the leader changed."""
    state = turn.state
    is_inherited = run.run_id in state.maybe_sent or run.scheduled_at <= state.handover.last_launch
    # At first an upstream's run may look active, though the last leader saw it succeed.
    if is_inherited and not turn.wait_until(state.handover.at + PATIENCE) and was_never_due(turn, run):
        state.maybe_sent -= {run.run_id}
        state.never_due |= {run.run_id}


def _release(turn: Turn, run: Run) -> None:
    if is_paused(turn) and not lifecycle.was_refused(run):
        give_up(turn, run, _PAUSED)
    else:
        waited = turn.plan.follows_only or run.reason in UPSTREAM_WAITS
        lifecycle.make_due(run, turn.now if waited else turn.due(run))


def _is_overtaken(turn: Turn, run: Run, lacks: set[Lack], later: int, passed: bool) -> bool:
    """`later` slots wait behind it. It is `passed` if a later one is due, or has been launched."""
    policy = turn.plan.policy
    is_taking_over = Lack.UNSEEN in lacks and not (turn.seen.node and turn.seen.node.fault)
    if is_taking_over and turn.wait_until(turn.state.handover.at + PATIENCE):
        return False  # The upstream's first turn may release the round, or show that it was never due.
    crowded = later >= MAX_WAITING and policy.catch_up is not CatchUp.ALL
    if slots_queue(turn):
        return crowded or (passed and max(lacks) >= Lack.UNSERVED and Lack.GOING not in lacks)
    if turn.plan.follows_only and Lack.GOING in lacks:
        keeps_order = target_of(turn).keeps_order or policy.concurrency_policy is ConcurrencyPolicy.REPLACE
        return crowded or (passed and keeps_order)
    return not turn.wait_until(next_round(turn, run.scheduled_at) + turn.definition.offset)


def follow(turn: Turn) -> bool:
    """Make due the rounds that have all they need, and give up those that are overtaken.

    Returns whether any has become due.
    """
    waits_for, released = set[Node](), False
    newest_due = turn.status.last_schedule_time or 0
    for later, run in enumerate(reversed(cursor.waiting_slots(turn))):
        if is_open(turn, run) and not turn.is_delayed(run):
            lacking = unmet(turn, run.scheduled_at)
            if upgrade.has_had_its_run(turn, run) or (
                turn.plan.follows_only and lacking and _is_from_before_the_pipeline(turn, run, lacking)
            ):
                lifecycle.withdraw(turn.state, run)
            elif not lacking:
                _release(turn, run)
                released = True
            elif _is_overtaken(turn, run, {e.lack for e in lacking}, later, run.scheduled_at < newest_due):
                cause = lacking[0].problem
                give_up(turn, run, Problem(cause.reason, f"{cause.message}; the next round has come"))
            else:
                _clear_doubt(turn, run)
                waits_for.update(each.upstream for each in lacking)
        if run.due_at:
            newest_due = max(newest_due, run.scheduled_at)
    turn.waits_for = frozenset(waits_for)
    return released
