"""The one exit for a slot or a request that is not launched.

Whoever gives a run up says only why. Here it is decided whether it may have gone out all the same, since a
slot that was launched is never called missed.
"""

from basalt.api.reasons import REFUSALS, WAITS, Outcome, Problem, Reason
from basalt.api.status.run import Run
from basalt.core.runs import lifecycle
from basalt.core.turn import Turn, View

_OUT_OF_TIME = (Reason.SUPERSEDED, Reason.DEADLINE_PASSED, Reason.BACKLOG_FULL)


def _with_cause(run: Run, problem: Problem) -> Problem:
    """A slot that is missed says what had kept it waiting."""
    if run.reason in REFUSALS:
        return Problem(problem.reason, f"{problem.message}; last refusal: {run.message}")
    if run.reason in WAITS and problem.reason in _OUT_OF_TIME:
        reason = problem.reason if run.reason is Reason.WAITING_FOR_GROUP else Reason(run.reason)
        return Problem(reason, f"{run.message}; {problem.message}")
    return problem


def _is_in_doubt(view: View, run: Run, problem: Problem) -> bool:
    # A leader that knew of a skip did not launch the slot. If it did not know, the slot is in `maybe_sent`.
    if problem.reason is Reason.SKIPPED_ON_REQUEST and run.run_id not in view.state.maybe_sent:
        return False
    return view.target.may_have_been_sent(view, run)


def give_up(
    turn: Turn, run: Run, problem: Problem, outcome: Outcome = Outcome.MISSED, final: bool = False
) -> None:
    """A run, or the `run.count` slots up to it, will not be launched. If `final`, the backend has said so."""
    if outcome is Outcome.MISSED and not final:
        problem = _with_cause(run, problem)
    if final or outcome is Outcome.UNKNOWN or not _is_in_doubt(turn, run, problem):
        lifecycle.end_unlaunched(turn, run, outcome, problem)
    else:
        turn.target.give_up_unconfirmed(turn, run, problem)


def reply_lost(why: str) -> Problem:
    return Problem(Reason.REPLY_LOST, f"may have been launched: {why}")


def call_unknown(turn: Turn, run: Run, why: str) -> None:
    give_up(turn, run, reply_lost(why), Outcome.UNKNOWN)
