"""The rules, in the order in which they apply.

`decide` takes one object's state, a snapshot of the cluster, the replies that have come and the time. It
updates the state's status in place, and returns what is to be done and when to call it again. It does no
I/O and reads no clock, so equal inputs give equal results.

Three ideas keep the promises through a crash at any point:

* A scheduled run is launched first and recorded afterwards. Its id follows from the slot, and the backend
  refuses a second launch under it. A new leader reads the backend to learn what status lacks.
* Anything whose id cannot follow from a slot (manual runs, backfills, notices, sweeps) is recorded first,
  and launched only once that write is known to have landed.
* Evidence is destroyed only after status holds what it proves.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from basalt.api.status.run import Run
from basalt.core.calendars import applying
from basalt.core.cron_jobs import cut_over
from basalt.core.effects import UNANSWERED, Effect, Inspect, RepairCronJob, Reply, Verify
from basalt.core.groups import membership, standstill
from basalt.core.launch import RUN_ORIGINS, Accepted, Failed, Launch, Refused
from basalt.core.notices import hooks, outbox
from basalt.core.order import by_hand, following, record, upgrade
from basalt.core.order.graph import Node
from basalt.core.requests import answers, manual_runs, pauses
from basalt.core.runs import launching, lifecycle
from basalt.core.runs.admission import Outlook
from basalt.core.runs.target import ASK_AGAIN, Prepared, Receiver
from basalt.core.slots import cursor, edits
from basalt.core.state import Snapshot, State
from basalt.core.status import conditions, summary
from basalt.core.targets import table
from basalt.core.turn import Turn

INSPECT_AGAIN = 1
_RECEIVERS: dict[type, Receiver] = {
    Verify: conditions.receive_verdict,
    RepairCronJob: cut_over.note_repair,
    **table.RECEIVERS,
}


@dataclass(slots=True)
class Decision:
    effects: Sequence[Effect]
    wake_at: float
    prepared: Prepared | None
    job_due: float | None = None
    waits_for: frozenset[Node] = frozenset()


def decide(state: State, seen: Snapshot, replies: Sequence[Reply], now: float) -> Decision:
    if seen.definition.requests or seen.member:
        seen.definition = pauses.as_of(seen.definition, now, seen.member)
    if seen.definition.calendar:
        applying.apply(state, seen, now)
    if seen.member:
        membership.prepare(seen.member, state, seen)
    if seen.node and seen.definition.plan.follows_only:
        following.apply(state, seen, seen.node, now)
    turn, prepared = Turn(state, seen, now), None
    before = summary.fingerprint(turn)
    take_replies(turn, replies)
    if seen.member or state.status.groups:
        membership.follow(turn)
    if seen.cron_jobs and not cut_over.fetch_templates(turn):
        record.keep(turn)
        summary.note_changes(turn, before)
        return Decision(turn.effects, turn.wake_at, None)
    if _observe(turn):
        _recover(turn)
        _accept(turn)
        if state.status.waiting:
            for run in launching.admit(turn):
                launching.launch(turn, run)
            launching.report_overdue(turn)
            standstill.report(turn)
        if turn.plan.policy.warn_after:
            hooks.report_long_runs(turn)
        prepared = _clean_up(turn)
    if seen.node or state.ledger.record:
        record.keep(turn)
    outbox.send(turn)
    conditions.verify(turn)
    summary.sum_up(turn, before)
    return Decision(turn.effects, turn.wake_at, prepared, turn.job_due, turn.waits_for)


def _observe(turn: Turn) -> bool:
    """Follow the active runs. Returns False if the view must be refreshed before anything is done."""
    if not table.observe_backends(turn):
        return False
    _follow(turn, turn.status.active)
    return not (applying.is_awaited(turn) or following.is_awaited(turn))


def _follow(turn: Turn, runs: Sequence[Run]) -> None:
    for run in list(runs):
        table.target_of_run(turn, run).follow(turn, run)


def _recover(turn: Turn) -> None:
    """Work out which slots an edit, or a CronJob that the object replaces, has taken away."""
    paused_since = following.paused_since(turn) if turn.plan.follows_only else None
    if turn.ledger.followed is not None:
        upgrade.begin(turn)
    if turn.seen.node or turn.ledger.cadence:
        record.note_cadence(turn)
    cut_over.yield_unseen(turn)
    pauses.follow(turn)
    edits.follow_when(turn)
    edits.follow_action(turn)
    applying.follow(turn)
    cut_over.defer(turn)
    if paused_since is not None:
        following.reopen_after_a_pause(turn, paused_since)


def _accept(turn: Turn) -> None:
    """Turn the slots that have come, and what people have asked for, into waiting runs."""
    cursor.accept_due(turn)
    applying.remember(turn)
    if turn.plan.after or turn.ledger.by_hand is not None:
        by_hand.follow(turn, following.follow(turn))
    _follow(turn, turn.adopted)
    manual_runs.accept_run_now(turn)
    manual_runs.accept_backfill(turn)
    answers.follow(turn)


def _clean_up(turn: Turn) -> Prepared | None:
    """Remove what is no longer needed, and get ready for the next slot."""
    forecast = Outlook(turn)
    table.clean_up(turn, forecast)
    cut_over.keep_current(turn)
    turn.state.resuming = turn.state.new = False
    return table.target_of(turn).prepare(turn, forecast) if turn.plan.target == turn.ledger.target else None


def take_replies(turn: Turn, replies: Sequence[Reply]) -> None:
    state = turn.state
    for reply in replies:
        _receive(turn, reply)
    if state.asked:
        state.asked = {request: at for request, at in state.asked.items() if turn.wait_until(at)}


def _receive(turn: Turn, reply: Reply) -> None:
    request, answer = reply.request, reply.answer
    pause: float | None = None
    if isinstance(answer, Accepted | Refused | Failed):
        if isinstance(request, Launch) and request.origin not in RUN_ORIGINS:
            pause = outbox.receive(turn, request, answer)
        else:
            launching.receive(turn, getattr(request, "run_id", ""), answer)
            return
    elif answer is UNANSWERED:
        pause = INSPECT_AGAIN if isinstance(request, Inspect) else ASK_AGAIN
    elif receiver := _RECEIVERS.get(type(answer)) or _RECEIVERS.get(type(request)):
        pause = receiver(turn, request, answer)
    if pause is None:
        turn.state.asked.pop(request, None)
    else:
        turn.state.asked[request] = turn.now + pause


def fire(state: State, prepared: Prepared) -> None:
    """Note that a prepared launch has been made."""
    lifecycle.begin_launch(state, prepared.run)
    state.ledger.through, state.ledger.next = prepared.run.scheduled_at, prepared.following
