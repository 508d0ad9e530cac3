"""Runs that people ask for: run-now and backfill. Each is numbered, and in status before it is launched."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import cast

from basalt.api import names
from basalt.api.instant import instant, stamp
from basalt.api.reasons import Outcome, Problem, Reason
from basalt.api.status.run import Requester, Run, Trigger
from basalt.api.status.summary import Backfill
from basalt.core.annotations import Annotation
from basalt.core.effects import Claim, Report
from basalt.core.requests import requesters
from basalt.core.requests.forcing import require_duty
from basalt.core.runs import lifecycle
from basalt.core.runs.admission import MAX_WAITING
from basalt.core.runs.target import PastSlots
from basalt.core.runs.unlaunched import give_up
from basalt.core.state import Memory
from basalt.core.status.recent_problems import note_problem
from basalt.core.turn import Turn

MAX_BACKFILL = 10_000
_NO_RUN = ("false", "")


@dataclass(slots=True)
class RunNow(Memory):
    asked: Annotation | None = None
    """The run-now that is being claimed."""


def manual_run(turn: Turn, request: str, asked_at: float | None, who: Requester | None = None) -> Run:
    return turn.requested_run(Trigger.MANUAL, int(min(asked_at or turn.now, turn.now)), request, who)


def accept_manual(turn: Turn, run: Run) -> None:
    if sum(each.trigger is Trigger.MANUAL for each in turn.status.waiting) >= MAX_WAITING:
        problem = Problem(Reason.TOO_MANY_WAITING, f"{MAX_WAITING} manual runs are already waiting")
        give_up(turn, run, problem, Outcome.SKIPPED)
    else:
        lifecycle.accept(turn.state, run)


def _ignore_inherited(turn: Turn, key: str, request: Annotation) -> str:
    """Say why a value that was there when the object was first seen starts nothing."""
    advice = "so that starts nothing; change its value to ask again"
    if request.at is None or request.at <= turn.definition.created:
        message = f"the object was created with {key}, {advice}"
        turn.effects.append(Report("RequestIgnored", message, warning=False))
        return "the object was created with it"
    # Its writer has changed the object since it was created, perhaps in order to ask for this run.
    why = "it was there before an operator first saw the object, and may have come with a copy or a restore"
    note_problem(turn, Problem(Reason.REQUEST_REFUSED, f"{key}: {why}, {advice}"))
    return why


def _why_not_here(turn: Turn, key: str, request: Annotation, token: str) -> str | None:
    """A request from Git reaches every cluster of a fleet, so a standby's refusal of it is no problem."""
    try:
        require_duty(turn, token)
    except ValueError as error:
        if request.by_hand:
            note_problem(turn, Problem(Reason.REQUEST_REFUSED, f"{key}: {error}"))
        else:
            turn.effects.append(Report("RequestIgnored", f"{key}: {error}", warning=False))
        return str(error)
    return None


def accept_run_now(turn: Turn) -> None:
    definition, ledger, state = turn.definition, turn.ledger, turn.state
    claim, request = definition.claim, definition.run_now
    if claim and not claim.is_basalts:
        claim = None
    if claim and claim.value != ledger.claim:
        ledger.claim = claim.value
        asked, turn.memory[RunNow].asked = turn.memory[RunNow].asked or claim, None
        who = requesters.report(turn, names.RUN_CLAIMED, replace(claim, managers=asked.managers))
        if not _why_not_here(turn, names.RUN_NOW, claim, claim.value):
            accept_manual(turn, manual_run(turn, claim.value, asked.at or claim.at, who))
    if request is None:
        return
    if request.value == "true" and request.by_hand:
        # The new claim overwrites the last, which must therefore be safe in status.
        if state.saved.through and (claim is None or claim.value == state.saved.claim):
            turn.memory[RunNow].asked = request
            turn.ask(Claim(turn.seen.version))
    elif (token := request.value) != turn.status.last_handled_run_now:
        turn.status.last_handled_run_now = token
        if token in _NO_RUN:
            return
        if state.new and not request.by_hand:
            _ignore_inherited(turn, names.RUN_NOW, request)
        elif not _why_not_here(turn, names.RUN_NOW, request, token):
            who = requesters.report(turn, names.RUN_NOW, request)
            accept_manual(turn, manual_run(turn, token, request.at, who))


def _asked_range(request: str, now: float) -> tuple[int, int]:
    """As (after, until). Raises ValueError."""
    try:
        start, end, _token = request.split("/", 2)
        first, last = instant(start), instant(end)
    except ValueError:
        raise ValueError(
            "write <from>/<to>/<token>, as in 2027-01-01T00:00:00Z/2027-01-08T00:00:00Z/a"
        ) from None
    if not 0 <= first <= last:
        raise ValueError("<from> must be in 1970 or later, and not after <to>")
    return -int(-first // 1) - 1, int(min(last, now))  # A slot still to come runs at its time.


def backfill_range(request: str, cadence: PastSlots, now: float) -> tuple[int, int, int]:
    """The slots of a request, as (after, until, how many). Raises ValueError to say why it has none."""
    after, until = _asked_range(request, now)
    total = cadence.count(after, until, limit=MAX_BACKFILL) if after < until else 0
    if total == 0:
        raise ValueError(f"no slot from {stamp(after + 1)} to {request.split('/')[1]} has passed")
    if total > MAX_BACKFILL:
        raise ValueError(f"the range has too many slots, as the limit is {MAX_BACKFILL}; ask for it in parts")
    return after, until, total


def _open_backfill(turn: Turn, request: str) -> None:
    asked, slots = turn.definition.backfill, cast(PastSlots | None, turn.plan.cadence)
    is_inherited = turn.state.new and asked and not asked.by_hand
    with suppress(ValueError):  # A request that cannot be read is refused below.
        if (
            slots
            and not is_inherited
            and not (slots := turn.target.past_slots(turn, *_asked_range(request, turn.now)))
        ):
            return
    if (earlier := turn.status.backfill) and (left := earlier.total - earlier.finished):
        message = f"{names.BACKFILL} was changed with {left} slots of {earlier.request} still to run"
        note_problem(turn, Problem(Reason.BACKFILL_REFUSED, message))
    backfill = turn.status.backfill = Backfill(request, total=0, finished=0, failed=0)
    if asked and (asked.by_hand or not turn.state.new):
        who = requesters.report(turn, names.BACKFILL, asked)
        backfill.requester = who if who != Requester() else None
    if request in _NO_RUN:
        return
    if asked and is_inherited:
        backfill.refused = _ignore_inherited(turn, names.BACKFILL, asked)
        return
    if asked and (why := _why_not_here(turn, names.BACKFILL, asked, request.split("/", 2)[-1])):
        backfill.refused = why
        return
    try:
        if turn.definition.owner.kind is not names.Kind.SCHEDULE or slots is None:
            raise ValueError("only a valid Schedule can be backfilled")
        backfill.through, backfill.to, backfill.total = backfill_range(request, slots, turn.now)
    except ValueError as error:
        problem = Problem(Reason.BACKFILL_REFUSED, f"{names.BACKFILL}: {error}")
        backfill.refused = problem.message
        note_problem(turn, problem)


def accept_backfill(turn: Turn) -> None:
    """Accept a backfill's slots, a few at a time. A new request ends the one before."""
    status, request = turn.status, turn.definition.backfill
    if request is None and status.backfill is None:
        return
    waiting = [run for run in status.waiting if run.trigger is Trigger.BACKFILL]
    if request and (status.backfill is None or status.backfill.request != request.value):
        if waiting or any(run.trigger is Trigger.BACKFILL for run in status.active):
            return  # Those already accepted finish first, and count towards their own request.
        _open_backfill(turn, request.value)
    backfill = status.backfill
    if backfill is None or backfill.through is None or backfill.to is None or waiting:
        return
    slot = int(backfill.through)
    if (request and backfill.request != request.value) or not (
        cadence := turn.target.past_slots(turn, slot, int(backfill.to))
    ):
        return
    for _ in range(MAX_WAITING):
        following = cadence.next_after(slot)
        if following is None or following > backfill.to:
            backfill.through = None
            break
        slot = backfill.through = following
        lifecycle.accept(turn.state, turn.requested_run(Trigger.BACKFILL, slot, who=backfill.requester))
    if backfill.through is None:  # An edit of the cadence on the way changes the total.
        backfill.total = backfill.finished + sum(
            run.trigger is Trigger.BACKFILL for run in (*status.active, *status.waiting)
        )
