"""The life of a round. It is accepted as any slot is, and is open until it is due or has been overtaken.

With `after` alone the follower's cadence is that of its rounds, which is applied at the start of each turn.
So an edit of an upstream's cadence is an edit of the follower's.
"""

import math
from dataclasses import dataclass, replace

from basalt.api.instant import stamp
from basalt.api.policy import CatchUp, ConcurrencyPolicy
from basalt.api.reasons import REFUSALS, UPSTREAM_WAITS, Problem, Reason
from basalt.api.status.run import Run
from basalt.cadence import Cadence, Fields, cadence_of
from basalt.cadence.rounds import needed, rounds_of
from basalt.core.definition import with_plan
from basalt.core.order import upgrade
from basalt.core.order.memory import OrderMemory, Released
from basalt.core.order.upstreams import Lack, Unmet, next_round, unmet, was_never_due
from basalt.core.runs import lifecycle
from basalt.core.runs.admission import MAX_WAITING
from basalt.core.slots import edits
from basalt.core.slots.cursor import Ceded, Finding, Findings, Kept, Lost
from basalt.core.slots.edits import Edits
from basalt.core.state import Snapshot, State
from basalt.core.status.readiness import Readiness
from basalt.core.turn import Turn, TurnView, View

PATIENCE = 60
"""How long a new leader holds a follower back for an upstream that it has yet to take over."""

_PAUSED = Problem(Reason.DEFINITION_CHANGED, "it was paused or suspended when its upstreams had succeeded")


def is_used(state: State, seen: Snapshot) -> bool:
    ledger = state.ledger
    was_used = ledger.record or ledger.cadence or ledger.by_hand is not None or ledger.followed is not None
    return bool(seen.node or seen.definition.plan.after or was_used or OrderMemory in state.memory)


def apply(state: State, seen: Snapshot, now: float) -> None:
    """Give a follower with no frequency the cadence of its rounds."""
    definition, ledger, own = seen.definition, state.ledger, seen.definition.plan.cadence
    if (node := seen.node) is None or not definition.plan.follows_only:
        return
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
        edits.excuse(ledger, seen.definition.when)  # It has had no rounds yet, so this is no edit.


def _lacks_an_upstream(view: View) -> bool:
    node = view.seen.node
    if node is None or not view.plan.follows_only or view.now >= view.state.handover.at + PATIENCE:
        return False
    return not node.fault and any(each.status is None for each in node.upstreams)


def is_awaited(turn: Turn) -> bool:
    """Whether the rounds are unknown for a moment, because an upstream has yet to be taken over."""
    return _lacks_an_upstream(turn) and turn.wait_until(turn.state.handover.at + PATIENCE)


def note_pause(turn: Turn) -> None:
    """This comes before the cursor passes the rounds of a pause that has just ended."""
    was_paused = turn.status.suspended or (turn.memory[Edits].cadence is None and not turn.state.resuming)
    turn.memory[OrderMemory].paused_since = (
        turn.ledger.through if was_paused and turn.plan.follows_only else None
    )


def is_paused(view: View) -> bool:
    return view.plan.suspend or view.definition.paused is not None


def rounds_of_a_pause(view: TurnView) -> Findings:
    """The rounds that began in a pause and are still open. A resume itself releases nothing."""
    cadence, since, until = view.plan.cadence, view.memory[OrderMemory].paused_since, view.ledger.through
    if cadence is None or since is None or view.definition.halted:
        return
    if any(run.scheduled_at > since for run in view.ended):
        until = min(until, view.state.handover.last_seen)  # Those that came in an outage have been counted.
    known = {run.scheduled_at for run in (*view.status.active, *view.status.waiting)}
    for slot in cadence.newest(int(since), max(int(until), int(since)), MAX_WAITING):
        lacks = {each.lack for each in unmet(view, slot)}
        can_be_mended = lacks and not cadence.count(slot, max(int(view.now), slot), limit=0)
        if slot not in known and Lack.UNSERVED not in lacks and (Lack.GOING in lacks or can_be_mended):
            yield Kept(slot)


def _is_from_before_the_pipeline(view: View, run: Run, lacking: list[Unmet]) -> bool:
    """Objects that are created together between two slots of a round begin with the next one."""
    own = view.plan.cadence
    return own is not None and any(
        (each.lack, each.window[0], each.upstream.hindrance) == (Lack.UNSERVED, 0, None)
        and each.upstream.cadence is not None
        and needed(own, each.upstream.cadence, int(run.scheduled_at)) <= view.definition.created
        for each in lacking
    )


@dataclass(slots=True)
class _Open:
    """A round waits for these upstreams, at most until it is overtaken."""

    run: Run
    lacking: list[Unmet]
    until: float

    def apply(self, turn: Turn) -> None:
        run, state = self.run, turn.state
        turn.wait_until(self.until)
        turn.waits_for |= {each.upstream for each in self.lacking}
        # Only an open round shows that no earlier leader can have launched it, so that is noted now.
        is_inherited = run.run_id in state.maybe_sent or run.scheduled_at <= state.handover.last_launch
        # At first an upstream's run may look active, though the last leader saw it succeed.
        if is_inherited and not turn.wait_until(state.handover.at + PATIENCE) and was_never_due(turn, run):
            lifecycle.clear_doubt(state, run)
            turn.memory[OrderMemory].never_due |= {run.run_id}


def was_never_sent(view: View, run: Run) -> bool:
    noted = run.run_id in view.memory[OrderMemory].never_due and run.run_id not in view.state.maybe_sent
    return noted or was_never_due(view, run)


def _overtaken_at(view: View, run: Run, lacks: set[Lack], later: int, passed: bool) -> float:
    """`later` slots wait behind it. It is `passed` if a later one is due, or has been launched."""
    policy, patience = view.plan.policy, view.state.handover.at + PATIENCE
    if Lack.UNSEEN in lacks and not (view.seen.node and view.seen.node.fault) and view.now < patience:
        return patience  # The upstream's first turn may release the round, or show that it was never due.
    if policy.slots_queue:
        passed &= max(lacks) >= Lack.UNSERVED and Lack.GOING not in lacks
    elif view.plan.follows_only and Lack.GOING in lacks:
        passed &= view.target.keeps_order or policy.concurrency_policy is ConcurrencyPolicy.REPLACE
    else:
        return next_round(view, run.scheduled_at) + view.definition.offset
    crowded = later >= MAX_WAITING and policy.catch_up is not CatchUp.ALL
    return view.now if crowded or passed else math.inf


def _judge(view: View, run: Run, later: int, passed: bool) -> Finding:
    lacking, follows_only = unmet(view, run.scheduled_at), view.plan.follows_only
    if upgrade.has_had_its_run(view, run) or (
        follows_only and _is_from_before_the_pipeline(view, run, lacking)
    ):
        return Ceded(run)
    if not lacking and is_paused(view) and run.reason not in REFUSALS:
        return Lost(run, _PAUSED)
    if not lacking:
        return Released(run, view.now if follows_only or run.reason in UPSTREAM_WAITS else view.due(run))
    if view.now < (until := _overtaken_at(view, run, {each.lack for each in lacking}, later, passed)):
        return _Open(run, lacking, until)
    cause = lacking[0].problem
    return Lost(run, Problem(cause.reason, f"{cause.message}; the next round has come"))


def open_rounds(view: TurnView) -> Findings:
    """Which of the open rounds have all that they need, which still wait, and which have been overtaken."""
    newest_due = view.status.last_schedule_time or 0
    for later, run in enumerate(reversed(view.waiting_slots())):
        if view.is_open(run) and not view.is_delayed(run):
            yield _judge(view, run, later, passed=run.scheduled_at < newest_due)
        if run.due_at:
            newest_due = max(newest_due, run.scheduled_at)


def late_from(run: Run, view: View, due: float) -> float:
    """A round with no time of its own is late only from the moment at which its upstreams had succeeded."""
    return (run.due_at or math.inf) if view.plan.follows_only else due


def readiness(view: View) -> Readiness | None:
    if not view.plan.follows_only:
        return None
    return (
        ("Following", "") if view.ledger.next else ("NoMoreSlots", "the last slot of an upstream has passed")
    )
