"""The rules, in the order in which they apply.

`decide` takes one object's state, a snapshot of the cluster, the replies that have come and the time. It
updates the state's status in place, and returns what is to be done and when to call it again. It does no
I/O and reads no clock, so equal inputs give equal results.

Three ideas keep the promises through a crash at any point:

* A scheduled run is launched first and recorded afterwards. Its id follows from the slot, and the backend
  refuses a second launch under it. A new leader reads the backend to learn what status lacks (`doubt`).
* Anything whose id cannot follow from a slot (manual runs, backfills, notices, sweeps) is recorded first,
  and launched only once that write is known to have landed.
* Evidence is destroyed only after status holds what it proves (`history`).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from basalt.api.status import Run
from basalt.core import (
    conditions,
    cron_job,
    doubt,
    history,
    job_runs,
    launching,
    notices,
    overlap,
    requests,
    slots,
    staging,
    stopping,
)
from basalt.core.definition import Target
from basalt.core.effects import (
    UNANSWERED,
    DeletePod,
    Diagnose,
    Effect,
    Fault,
    Inspect,
    ReadMark,
    Rejoin,
    Reply,
    Stage,
    Verify,
)
from basalt.core.launch import NO_MARK, Accepted, Failed, Launch, Mark, Refused, Sent, Sweep, Swept
from basalt.core.state import Snapshot, State, Turn

ASK_AGAIN = 5
"""How long a request that failed waits before it is made again."""
INSPECT_AGAIN = 1


@dataclass(frozen=True, slots=True)
class Armed:
    """A launch that the rules would make at any time in [`at`, `until`), if nothing happens before.

    It lets a herd go out with no rule run between the slot and the message. Whoever makes it calls `fire`.
    """

    launch: Launch
    at: float
    until: float
    following: int | None
    """The slot after this one."""


@dataclass(slots=True)
class Decision:
    effects: Sequence[Effect]
    wake_at: float
    armed: Armed | None


def decide(state: State, seen: Snapshot, replies: Sequence[Reply], now: float) -> Decision:
    turn = Turn(state, seen, now)
    for reply in replies:
        _receive(turn, reply)
    if state.asked:
        state.asked = {request: at for request, at in state.asked.items() if not turn.reached(at)}

    if job_runs.view_is_sound(turn):
        job_runs.follow_jobs(turn)
        slots.follow_when_edit(turn)
        slots.follow_target_edit(turn)
        cron_job.defer(turn)
        slots.accept_due_slots(turn)
        job_runs.follow_jobs(turn)
        requests.accept_run_now(turn)
        stopping.enforce_limits(turn)
        requests.accept_backfill(turn)
        if state.status.waiting:
            overlap.skip_overlapping(turn)
            slots.drop_stale_slots(turn)
            launching.start_runs(turn)
            overlap.skip_overlapping(turn)
            launching.report_waiting(turn)
        launching.make_calls(turn)
        doubt.confirm(turn)
        staging.stage(turn)
        staging.remove_orphans(turn)
        history.prune(turn)
        state.resuming = state.new = False
    if state.ledger.quiet or state.ledger.outbox:
        notices.end_quiet_hours(turn)
        notices.send(turn)
    conditions.verify(turn)
    if not state.resuming:
        conditions.sum_up(turn)
    return Decision(turn.effects, turn.wake_at, _arm(turn))


def _receive(turn: Turn, reply: Reply) -> None:
    request, answer = reply.request, reply.answer
    done = answer is not UNANSWERED
    match request, answer:
        case Launch(), Accepted() | Refused() | Failed():
            if request.lane not in notices.LANES:
                launching.receive(turn, request.run_id, answer)
            else:
                notices.receive(turn, request, answer)
            return
        case Launch(), Sent():
            launching.receive_sent(turn, request.run_id, answer)
            return
        case Rejoin(), Accepted() | Refused() | Failed():
            launching.receive(turn, request.run_id, answer)
            return
        case Rejoin(), None:
            launching.recover_call(turn, request.run_id)
            return
        case Sweep(), Swept():
            launching.receive_sweep(turn, request, answer)
            return
        case Verify(), Fault() | None:
            conditions.receive_verdict(turn, request, answer)
        case Inspect(), None:
            turn.inspected = request.since == turn.state.inspect_since
        case ReadMark(), Mark():
            if answer == NO_MARK:
                doubt.give_up_on_redis(turn, "its broker keeps no record that can be asked")
            # A launch since the question was put has made the answer stale.
            current = not turn.state.launching and answer.count >= (turn.ledger.pushed or 0)
            if (
                turn.ledger.unconfirmed
                and request.action == turn.plan.action
                and (current or not answer.count)
            ):
                doubt.absorb(turn, answer, turn.now)
            done = turn.ledger.unconfirmed is None
        case Diagnose(), str() | None:
            stopping.receive_report(turn, request, answer)
        case Stage(), _:
            done = False  # A staged Job that keeps failing early is not made again at full speed.
        case DeletePod(), _:
            done = False  # The watch says when it has gone.
    if done:
        turn.state.asked.pop(request, None)
    else:
        turn.state.asked[request] = turn.now + (INSPECT_AGAIN if isinstance(request, Inspect) else ASK_AGAIN)


def _arm(turn: Turn) -> Armed | None:
    state, plan, slot = turn.state, turn.plan, turn.ledger.next
    queue = turn.aims_at(Target.REDIS) or turn.aims_at(Target.QUEUE)
    if not queue or slot is None or plan.cadence is None or plan.target != turn.ledger.target:
        return None
    if state.resuming or state.launching or state.refusals or state.inspect_since or state.status.waiting:
        return None
    at = slot + turn.definition.offset
    following = plan.cadence.next_after(int(slot))
    until = at + min(following - slot if following else math.inf, plan.starting_deadline or math.inf)
    return Armed(turn.launch_of(turn.slot_run(slot)), at, until, following)


def fire(state: State, armed: Armed) -> None:
    """Note that an armed launch has been made."""
    launch = armed.launch
    state.launching = Run(launch.run_id, launch.trigger, launch.scheduled_at)
    state.status.waiting.append(state.launching)
    state.ledger.through, state.ledger.next = launch.scheduled_at, armed.following
