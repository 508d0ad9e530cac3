"""No slot that came on time is lost to a run that makes up: a backfill, a catch-up or a retry.

A slot that finds such a run in its way is marked `gave_way`. It is then neither skipped nor superseded.

That slot starts late, so it may be in the next one's way in turn. The next one therefore gives way too, but
only until it is as late as the run before it was. From then on it would have met that run even if both had
been on time, so the object's own policy applies again. This is what keeps the line from growing for ever.
"""

from collections.abc import Iterator

from basalt.api.policy import CatchUp, ConcurrencyPolicy
from basalt.api.reasons import REFUSALS
from basalt.api.status.run import Run, Trigger
from basalt.core.destinations import TargetKind
from basalt.core.runs import lifecycle
from basalt.core.turn import Turn, View


def is_retry(run: Run) -> bool:
    """Whether it repeats a run, on request or under `retry`."""
    return run.requested_at is not None or run.attempt is not None


def _was_asked_for(run: Run) -> bool:
    return run.trigger is Trigger.BACKFILL or is_retry(run)


def makes_up(run: Run) -> bool:
    return bool(run.caught_up) or _was_asked_for(run)


def came_on_time(run: Run) -> bool:
    return run.is_first_of_a_slot and not run.caught_up


def under_way(view: View) -> Iterator[Run]:
    """The runs that are active, or that nothing can pass any more."""
    yield from view.status.active
    yield from (run for run in view.status.waiting if run.placed or run is view.state.launching)


def _backlog_goes_last(view: View) -> bool:
    """Whether a slot that is on time passes those that are being caught up."""
    policy = view.plan.policy
    if policy.concurrency_policy is ConcurrencyPolicy.REPLACE:
        return True
    # `Wait` and `after` promise an order.
    if policy.concurrency_policy is ConcurrencyPolicy.WAIT or view.plan.after:
        return False
    if policy.catch_up is not CatchUp.ALL or view.target.backlog_goes_first:
        return False
    return view.is_limited or policy.concurrency_policy is not ConcurrencyPolicy.ALLOW


def in_turn(runs: list[Run], view: View) -> list[Run]:
    """Waiting runs in the order in which they may start: live work, retries, a backlog, and a backfill."""
    backlog_goes_last, behind_a_retry = _backlog_goes_last(view), False
    ranks: dict[Run, int] = {}
    for run in runs:
        if run.attempt:
            ranks[run] = 1
        elif run.trigger is Trigger.MANUAL:
            # Manual runs never pass each other, as a mark in Redis keeps only the highest number.
            behind_a_retry |= is_retry(run)
            ranks[run] = 1 if behind_a_retry else 0
        elif run.trigger is Trigger.BACKFILL:
            ranks[run] = 3
        else:
            ranks[run] = 2 if run.caught_up and backlog_goes_last else 0
    # A run that holds a place goes first, or one before it could wait for that very place.
    return sorted(runs, key=lambda run: (not run.placed, ranks[run]))


def may_be_in_the_way(view: View) -> bool:
    """Whether anything can be in a slot's way. It is a quick test, which spares a herd the rest."""
    one_at_a_time = view.plan.policy.concurrency_policy is not ConcurrencyPolicy.ALLOW
    return bool(one_at_a_time or view.seen.member or view.state.launching)


def _has_the_way_blocked(view: View, one_at_a_time: bool) -> bool:
    """Whether a run that makes up is what keeps the object's next slot from starting."""
    member, launching = view.seen.member, view.state.launching
    if one_at_a_time and view.status.active:
        return all(map(_was_asked_for, view.status.active))
    if launching and _was_asked_for(launching):
        return True
    return any(group.making_up and group.free <= 0 for group in member.limits) if member else False


def _delay_of(run: Run, view: View) -> float:
    """How much later than it was due a launched run began, if making up was the cause."""
    due, started = view.due(run), run.started_at or 0
    # A Reconciler's slot is never marked as caught up, however late an outage has made it.
    after_an_outage = view.ledger.target == TargetKind.SWEEP and due < view.state.handover.at <= started
    return started - due if run.caught_up or run.gave_way or after_an_outage else 0


def mark(turn: Turn, slots: list[Run]) -> None:
    """Work out which of these waiting slots, which came on time and are not held back, have given way."""
    one_at_a_time = turn.plan.policy.concurrency_policy is not ConcurrencyPolicy.ALLOW
    blocked, last = _has_the_way_blocked(turn, one_at_a_time), None
    if one_at_a_time or turn.is_limited:
        launched = (run for run in (*turn.status.active, *turn.status.recent_runs) if run.started_at)
        last = max(launched, key=lambda run: run.started_at or 0, default=None)
    for run in slots:
        due = turn.due(run)
        if run.reason in REFUSALS:
            lifecycle.set_gave_way(run, False)
        elif blocked:
            lifecycle.set_gave_way(run, True)
        elif last and last.trigger is Trigger.MANUAL and due < (last.started_at or 0):
            continue  # The manual run waited in the same line, so it changes nothing for the slots behind it.
        elif last and not _was_asked_for(last) and (last.finished_at is None or last.finished_at > due):
            lifecycle.set_gave_way(run, turn.wait_until(due + _delay_of(last, turn)))
