"""`pauseAfterFailures`: a pause that a Schedule sets itself. It is in status, where no sync can reach it.

It begins when `status.consecutiveFailures` reaches the limit, and ends when that count is cleared. To every
other rule it is an ordinary pause. A pause enters the definition only at the start of a turn, so the turn in
which this one begins or ends is cut short, and another follows at once.
"""

from dataclasses import replace

from basalt.api.reasons import Outcome, Problem, Reason
from basalt.api.status.run import Requester, Run, Trigger
from basalt.api.status.summary import SelfPause
from basalt.core.annotations import Annotation
from basalt.core.effects import Report
from basalt.core.notices import hooks
from basalt.core.requests.pauses import as_of
from basalt.core.runs import failed_slots
from basalt.core.state import Snapshot, State, Urgency
from basalt.core.status.conditions import remove_condition, set_condition
from basalt.core.status.readiness import Readiness
from basalt.core.status.recent_problems import note_problem
from basalt.core.turn import Turn, View
from basalt.core.verdicts import START, Verdict, Wait

AT_ONCE = 0.01
_BY_ITSELF = "by itself, after too many failed slots"


def is_used(state: State, seen: Snapshot) -> bool:
    status = state.status
    return bool(status.consecutive_failures or status.self_paused or state.saved.self_paused or _limit(seen))


def _limit(seen: Snapshot) -> int | None:
    return seen.definition.plan.policy.pause_after_failures


def apply(state: State, seen: Snapshot, now: float) -> None:
    if state.status.self_paused:
        seen.definition = as_of(seen.definition, now, [(_BY_ITSELF, None)])


def _is_called_for(view: View) -> bool:
    """No edit lifts the pause, not even one that removes the field."""
    failures, limit = view.status.consecutive_failures or 0, _limit(view.seen)
    return failures > 0 and bool(view.status.self_paused or (limit and failures >= limit))


def _is_changing(view: View) -> bool:
    return _is_called_for(view) != bool(view.status.self_paused)


def _begin(turn: Turn) -> None:
    status, count = turn.status, turn.status.consecutive_failures
    slots = (run for run in status.recent_runs if run.trigger is Trigger.SCHEDULE)
    last = next((run for run in slots if run.outcome is Outcome.FAILED), None)
    failures = "a failed slot" if count == 1 else f"{count} failed slots in a row"
    cause = f"; the last failure was {last.reason}: {last.message}" if last else ""
    message = f"it paused itself after {failures}, until a resume or a successful retry{cause}"
    problem = Problem(Reason.SELF_PAUSED, message)
    status.self_paused = SelfPause(turn.now, problem.message)
    run = replace(last, outcome=None) if last else turn.slot_run(status.last_schedule_time or int(turn.now))
    note_problem(turn, problem, run)
    hooks.tell_at_once(turn, run, problem)


def follow(turn: Turn) -> bool:
    """Begin or end the pause. Returns whether it has, and the turn is therefore to be cut short."""
    if not (_limit(turn.seen) or turn.status.self_paused or turn.plan.fault):
        failed_slots.forget(turn)
    if not _is_changing(turn):
        return False
    if turn.status.self_paused:
        turn.status.self_paused = None
        turn.effects.append(Report("SelfPauseLifted", "it no longer pauses itself", warning=False))
    else:
        _begin(turn)
    turn.save(Urgency.FIRST)
    return turn.wait_until(turn.now + AT_ONCE)


def not_about_to_pause(run: Run, view: View) -> Verdict:
    """The last failure may come to light after `follow`, as with a Job that status lacked at a failover.

    At the other end of the pause, nothing starts while the status in the cluster still shows it.
    """
    is_held = _is_changing(view) or view.state.saved.self_paused
    return Wait() if is_held and run.trigger is not Trigger.MANUAL else START


def follow_soon(turn: Turn) -> None:
    if _is_changing(turn):
        turn.wait_until(turn.now + AT_ONCE)


def resume(turn: Turn, request: Annotation, who: Requester) -> str:
    """The answer to `basalt/resume`."""
    if not turn.status.self_paused:
        return "it had not paused itself"
    failed_slots.forget(turn)
    return "its own pause is lifted"


def show(turn: Turn) -> None:
    """The condition is there only while it is true. Unlike the reason of `Ready`, nothing can hide it."""
    if pause := turn.status.self_paused:
        set_condition(turn, Reason.SELF_PAUSED, True, "TooManyFailures", pause.message)
    else:
        remove_condition(turn, Reason.SELF_PAUSED)


def readiness(view: View) -> Readiness | None:
    """A pause that a person has set comes first."""
    pause, paused = view.status.self_paused, view.definition.paused
    if paused == _BY_ITSELF or (pause and paused is None):
        return Reason.SELF_PAUSED, pause.message if pause else "the pause is being lifted"
    return None
