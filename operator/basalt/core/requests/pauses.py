"""Slots that people hold back: pauses, an object's own and its groups' alike, and skips of single slots."""

import math
from collections.abc import Iterable
from dataclasses import replace

from basalt.api import names
from basalt.api.reasons import Outcome, Reason
from basalt.api.requests import answer_to
from basalt.api.status.run import Run, Trigger
from basalt.core.annotations import Requests
from basalt.core.definition import Definition, with_plan
from basalt.core.effects import EndPause
from basalt.core.runs.admission import overtaken_at
from basalt.core.slots.cursor import Findings, Passed
from basalt.core.slots.edits import Excused
from basalt.core.state import Snapshot, State, Urgency
from basalt.core.turn import Turn, TurnView, View
from basalt.core.verdicts import START, Skip, Verdict, Wait

TIDY_AFTER = 2
"""The annotations of a pause outlast it by this long, in which status records that it has ended."""
_NO_REQUESTS = Requests({}, frozenset(), None, None)


def is_used(state: State, seen: Snapshot) -> bool:
    is_paused = seen.definition.halted or state.status.self_paused
    return bool(seen.definition.requests or is_paused or seen.member or state.ledger.paused_until)


def apply(state: State, seen: Snapshot, now: float) -> None:
    if seen.definition.requests or seen.member:
        seen.definition = as_of(seen.definition, now, seen.member.pauses if seen.member else ())


def as_of(
    definition: Definition, now: float, inherited: Iterable[tuple[str, float | None]] = ()
) -> Definition:
    """The definition with the pause that is in force. From here on, no rule asks whose pause that is."""
    own = definition.timed_pause
    pauses = [] if definition.paused is None else [(definition.paused, own.until if own else None)]
    pauses += inherited
    if not pauses:
        return definition
    paused = next((reason for reason, until in pauses if until is None or now < until), None)
    ends = [until for _, until in pauses if until is not None]
    if (resumes_at := max(ends) if len(ends) == len(pauses) else None) != definition.resumes_at:
        requests = replace(definition.requests or _NO_REQUESTS, resumes_at=resumes_at)
        definition = replace(definition, requests=requests)
    if paused == definition.paused:
        return definition
    return with_plan(replace(definition, paused=paused), definition.plan)


def slots(view: TurnView) -> Findings:
    """Slots begin from the end of a pause, even if no operator was watching at that moment."""
    definition, until, expected = view.definition, view.definition.resumes_at, view.ledger.paused_until
    # An end that status did not expect, or an edit meanwhile, must fire nothing from the past.
    if (
        until is None
        or until > view.now
        or view.ledger.generation != definition.generation
        or definition.halted
    ):
        return
    if expected is not None and abs(expected - until) < 1:
        yield Passed(math.ceil(until) - 1, adopt_until=0)
        yield Excused(definition.when)
    elif view.state.new:
        yield Excused(definition.when)  # `edits` gives up the slots from before the end.


def remember(turn: Turn) -> None:
    ledger, until, expected = turn.ledger, turn.definition.resumes_at, turn.ledger.paused_until
    ledger.paused_until = until if until is not None and turn.wait_until(until) else None
    _tidy(turn, just_ended=expected is not None and ledger.paused_until is None)


def _tidy(turn: Turn, just_ended: bool) -> None:
    """Remove the annotations of a pause that has ended. A stale end would lift the next pause at once."""
    pause, state = turn.definition.timed_pause, turn.state
    if pause is None or pause.until is None or turn.wait_until(pause.until):
        return
    if pause.by_hand and not turn.wait_until(pause.until + TIDY_AFTER):
        # Until status has got past the pause, the annotations are the only record of it.
        passed = min(turn.ledger.through, math.ceil(pause.until) - 1)
        is_saved = not state.resuming and state.saved.through >= passed
        if is_saved and not just_ended and state.unsaved is not Urgency.FIRST:
            turn.ask(EndPause(turn.seen.version))
        else:
            turn.wait_until(turn.now + TIDY_AFTER)


def is_skipped(view: View, run: Run) -> bool:
    """A slot is named by its own time, or by the `nextRunTime` that `spread` gives it."""
    requests = view.definition.requests
    if requests is None or run.trigger is not Trigger.SCHEDULE:
        return False
    if requests.skipped.isdisjoint((run.scheduled_at, run.scheduled_at + view.definition.offset)):
        return False
    answer = answer_to(view.status, names.SKIP)
    return not (answer and answer.refused and answer.request == requests.asked[names.SKIP].value)


def not_skipped(run: Run, view: View) -> Verdict:
    if is_skipped(view, run):
        answer = answer_to(view.status, names.SKIP)
        by = f", and was last set by {answer.requested_by}" if answer and answer.requested_by else ""
        return Skip(Outcome.CANCELLED, Reason.SKIPPED_ON_REQUEST, f"basalt/skip names this slot{by}")
    return START


def not_paused(run: Run, view: View) -> Verdict:
    return Wait(overtaken_at(run, view)) if view.is_stopped(run) else START
