"""Slots that people hold back for a while: a pause that ends by itself, and single slots that are skipped."""

import math
from dataclasses import replace

from basalt.api import names
from basalt.api.requests import answer_to
from basalt.api.run import Run, Trigger
from basalt.core.definition import Definition, with_plan
from basalt.core.effects import EndPause
from basalt.core.state import Urgency
from basalt.core.turn import Turn, View

TIDY_AFTER = 2
"""The annotations of a pause outlast it by this long, in which status records that it has ended."""


def as_of(definition: Definition, now: float) -> Definition:
    """The definition without its pause, if that has ended."""
    pause = definition.timed_pause
    if pause is None or pause.until is None or now < pause.until or definition.paused != pause.reason:
        return definition
    return with_plan(replace(definition, paused=None), definition.plan)


def follow(turn: Turn) -> None:
    """Let slots begin from the end of a pause, even if no operator was watching at that moment."""
    ledger, definition = turn.ledger, turn.definition
    pause = definition.timed_pause
    expected, ledger.paused_until = ledger.paused_until, None
    if pause is None or pause.until is None:
        return
    if turn.wait_until(pause.until):
        ledger.paused_until = pause.until
        return
    # An end that status did not expect, or an edit meanwhile, must fire nothing from the past.
    unchanged = ledger.generation == definition.generation
    if expected is not None and abs(expected - pause.until) < 1 and unchanged and not definition.halted:
        ledger.through, ledger.when = max(ledger.through, math.ceil(pause.until) - 1), definition.when
    if pause.by_hand and not turn.wait_until(pause.until + TIDY_AFTER):
        # Until status has got past the pause, the annotations are the only record of it.
        passed = min(ledger.through, math.ceil(pause.until) - 1)
        is_saved = not turn.state.resuming and turn.state.saved.through >= passed
        if expected is None and is_saved and turn.state.unsaved is not Urgency.FIRST:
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


def next_launch(view: View) -> float | None:
    """When the first slot that is not skipped is due."""
    slot, cadence = view.ledger.next, view.plan.cadence
    while view.definition.requests and slot and cadence and is_skipped(view, view.slot_run(slot)):
        slot = cadence.next_after(int(slot))
    return None if slot is None else slot + view.definition.offset
