"""Slots that people hold back: pauses, an object's own and its groups' alike, and skips of single slots."""

import math
from dataclasses import replace

from basalt.api import names
from basalt.api.requests import answer_to
from basalt.api.status.run import Run, Trigger
from basalt.core.annotations import Requests
from basalt.core.definition import Definition, with_plan
from basalt.core.effects import EndPause
from basalt.core.groups.places import Group, Member
from basalt.core.state import Urgency
from basalt.core.turn import Turn, View

TIDY_AFTER = 2
"""The annotations of a pause outlast it by this long, in which status records that it has ended."""
TIDY_GROUP_AFTER = 30
"""The same for a group. Its members may be in other shards, whose status cannot be seen from here."""
_NO_REQUESTS = Requests({}, frozenset(), None, None)


def as_of(definition: Definition, now: float, member: Member | None = None) -> Definition:
    """The definition with the pause that is in force. From here on, no rule asks whose pause that is."""
    own = definition.timed_pause
    pauses = [] if definition.paused is None else [(definition.paused, own.until if own else None)]
    for group in member.groups if member else ():
        if pause := group.policy.pause:
            pauses.append((f"by ScheduleGroup {group.policy.name}: {pause.reason}", pause.until))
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


def follow(turn: Turn) -> None:
    """Let slots begin from the end of a pause, even if no operator was watching at that moment."""
    ledger, definition = turn.ledger, turn.definition
    until = definition.resumes_at
    expected, ledger.paused_until = ledger.paused_until, None
    if until is not None and turn.wait_until(until):
        ledger.paused_until = until
    # An end that status did not expect, or an edit meanwhile, must fire nothing from the past.
    elif until is not None and ledger.generation == definition.generation and not definition.halted:
        if expected is not None and abs(expected - until) < 1:
            ledger.through, ledger.when = max(ledger.through, math.ceil(until) - 1), definition.when
        elif turn.state.new:
            ledger.when = definition.when  # `edits` gives up the slots from before the end.
    if definition.timed_pause:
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


def _has_got_past(member: Member, until: float) -> bool:
    ledger = member.status.ledger if member.reported and member.status else None
    if ledger is None or (ledger.paused_until or math.inf) <= until:
        return False
    return member.saved_through >= min(ledger.through, math.ceil(until) - 1)


def tidy_group(turn: Turn, group: Group) -> None:
    """As `_tidy`, in a group's own turn. It is each member's status that must have got past the pause."""
    pause = group.policy.pause
    if not (pause and pause.by_hand and pause.until) or turn.wait_until(pause.until + TIDY_GROUP_AFTER):
        return
    if all(_has_got_past(member, pause.until) for member in group.members):
        turn.ask(EndPause(turn.seen.version))
    else:
        turn.wait_until(turn.now + TIDY_GROUP_AFTER)


def is_stopped(view: View, run: Run) -> bool:
    """A suspension holds slots back. A pause holds a backfill too, and neither holds a manual run."""
    if view.definition.paused is not None:
        return run.trigger is not Trigger.MANUAL
    return view.plan.suspend and run.trigger is Trigger.SCHEDULE


def is_skipped(view: View, run: Run) -> bool:
    """A slot is named by its own time, or by the `nextRunTime` that `spread` gives it."""
    requests = view.definition.requests
    if requests is None or run.trigger is not Trigger.SCHEDULE:
        return False
    if requests.skipped.isdisjoint((run.scheduled_at, run.scheduled_at + view.definition.offset)):
        return False
    answer = answer_to(view.status, names.SKIP)
    return not (answer and answer.refused and answer.request == requests.asked[names.SKIP].value)


def next_launch(view: View) -> float | None:
    """When the first slot that is not skipped is due."""
    slot, cadence = view.ledger.next, view.plan.cadence
    while view.definition.requests and slot and cadence and is_skipped(view, view.slot_run(slot)):
        slot = cadence.next_after(int(slot))
    return None if slot is None else slot + view.definition.offset
