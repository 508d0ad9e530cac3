"""Whether a failed run gets another try under `retry`, and when. The lifecycle makes the move."""

import math

from basalt.api.instant import stamp
from basalt.api.reasons import MAX_MESSAGE, Problem, Reason
from basalt.api.retry import Retry
from basalt.api.status.run import Run, Trigger
from basalt.core.identity import digest
from basalt.core.launch import Failed
from basalt.core.turn import View

JITTER = 1.25
"""A try's longest pause over its shortest. It keeps objects that fail together from retrying together."""
MAX_RETRYING = 100
"""Keeps status well inside the size of an object."""
MAY_BE_RUNNING = "its work may still be running"
MAY_BE_DONE = "it may have done its work"
NEXT_SLOT = "the next slot comes first"

_ON_PURPOSE = (Reason.CANCELLED, Reason.REPLACED)


def _pause_after(run: Run, retry: Retry) -> float:
    """The jitter follows from the run's id, so every leader works out the same pause."""
    longest = min(retry.pause_after(run.attempt or 1) * JITTER, retry.longest_pause)
    share = int(digest(run.run_id, size=4), 16) / 2**32
    return longest / JITTER * (1 + share * (JITTER - 1))


def tries_end_at(view: View, run: Run) -> float:
    """When the next slot takes the place of this one. No slot does that to a run that a person asked for."""
    if run.trigger is not Trigger.SCHEDULE or view.plan.policy.slots_queue:
        return math.inf
    return view.target.superseded_at(view, run)


def next_try(view: View, run: Run, problem: Problem, unsafe: str | None) -> float | Problem:
    """When an active run that has failed is tried again, or else the problem with which it ends."""
    retry, attempt = view.plan.policy.retry, run.attempt or 1
    if run.cancelled or problem.reason in _ON_PURPOSE:
        return problem
    if retry is None or attempt >= retry.attempts:
        return with_note(problem, f"that was the last of {attempt} tries") if run.attempt else problem
    if unsafe:
        return not_retried(problem, attempt, unsafe)
    if sum(bool(each.attempt) for each in view.status.waiting) >= MAX_RETRYING:
        return not_retried(problem, attempt, f"{MAX_RETRYING} runs already wait to be retried")
    at = round(view.now + _pause_after(run, retry), 3)
    return at if at < tries_end_at(view, run) else not_retried(problem, attempt, NEXT_SLOT)


def about_the_next_try(view: View, run: Run) -> Problem:
    assert run.last_try and run.retry_at
    retry = view.plan.policy.retry
    which = f"try {run.attempt} of {retry.attempts}" if retry else f"try {run.attempt}"
    when = "is active" if run in view.status.active else f"is due at {stamp(int(run.retry_at))}"
    return Problem(
        Reason.WAITING_TO_RETRY, f"{which} {when}, after {run.last_try.reason}: {run.last_try.message}"
    )


def unsafe_after(failed: Failed) -> str | None:
    return MAY_BE_RUNNING if failed.unanswered else None


def not_retried(problem: Problem, attempt: int, why: str) -> Problem:
    return with_note(problem, f"not retried after try {attempt}: {why}")


def with_note(problem: Problem, note: str) -> Problem:
    """A long message is cut short, so that the note is not."""
    note, message = note[: MAX_MESSAGE // 2], problem.message
    if len(message) > (room := MAX_MESSAGE - len(note) - 2):
        message = f"{message[: room - 3]}..."
    return Problem(problem.reason, f"{message}; {note}")
