"""`status.consecutiveFailures`: the failed slots in a row, by which a Schedule pauses itself.

A slot that is missed, skipped, cancelled or unknown says nothing about the work, so it changes nothing.
Nor does a slot of forEach in which some rows went out, since a pause would let a bad row stop the others.
"""

from basalt.api.reasons import Outcome
from basalt.api.status.run import Run, Trigger
from basalt.core.turn import Turn


def count(turn: Turn, run: Run) -> None:
    """A run has its outcome. Once the Schedule has paused itself, only a retry ends the row."""
    status, is_a_slot = turn.status, run.trigger is Trigger.SCHEDULE
    if run.outcome is Outcome.FAILED and is_a_slot and not (run.rows and run.rows.sent):
        status.consecutive_failures = (status.consecutive_failures or 0) + 1
    elif run.outcome is Outcome.SUCCEEDED and not run.is_trial:
        is_a_retry = run.trigger is Trigger.MANUAL and run.requested_at is not None
        if is_a_retry or (is_a_slot and not status.self_paused):
            forget(turn)


def forget(turn: Turn) -> None:
    turn.status.consecutive_failures = None
