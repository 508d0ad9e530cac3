"""The requests that are answered in `status.requests`: cancel, resume, retry, run with parameters, and skip.

Each value of an annotation is followed once. The answer is in the same write of status as what was done,
so a new leader either finds both or does it again. Only a skip may come from Git or from a restore, because
it names its slots and so cannot be replayed.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import orjson

from basalt.api import names
from basalt.api.instant import instant, stamp
from basalt.api.parameters import MAX_TOTAL
from basalt.api.reasons import Problem, Reason
from basalt.api.requests import LATEST, MAX_REQUEST, answer_to, split
from basalt.api.status import history
from basalt.api.status.run import Requester, Run
from basalt.api.status.summary import Answer
from basalt.cadence.errors import quoted
from basalt.core.annotations import MAX_VALUE, Annotation, skipped_slots
from basalt.core.effects import Report
from basalt.core.requests import cancelling, requesters, self_pause
from basalt.core.requests.forcing import require_duty
from basalt.core.requests.manual_runs import accept_manual, manual_run
from basalt.core.requests.pauses import is_skipped
from basalt.core.runs import lifecycle
from basalt.core.runs.admission import MAX_WAITING
from basalt.core.state import MAX_SKEW, YOUNG
from basalt.core.status.recent_problems import note_problem
from basalt.core.turn import Turn, View


def _is_slot(view: View, moment: float) -> bool:
    return 0 < moment < math.inf and not moment % 1 and view.target.may_be_a_slot(view, int(moment))


def _slot_to_retry(view: View, what: str, asked_at: float) -> float:
    status = view.status
    if what == LATEST:
        # The request may have waited through an outage. Nobody has asked for the slots that it cost.
        if (latest := history.to_retry(status, asked_at + MAX_SKEW)) is None:
            raise ValueError("no run in the history is left that did not succeed")
        return latest
    for run in (*status.active, *status.waiting, *status.recent_runs):
        if run.has_had(what):
            return run.scheduled_at
    prefix, _, seconds = what.partition("-")
    is_an_id = prefix in (view.definition.owner.prefix, view.ledger.duty and view.ledger.duty.prefix)
    try:
        slot = int(seconds.partition("t")[0]) if is_an_id else instant(what)
    except ValueError:
        raise ValueError(
            f"{quoted(what)} is no recent run; write latest, an id or a slot, as in 2027-01-01T03:00:00Z"
        ) from None
    if slot > view.now or not (_is_slot(view, slot) or any(slot == e.slot for e in history.entries(status))):
        raise ValueError(f"{quoted(what)} is no slot that has passed")
    return slot


def _accept(turn: Turn, run: Run) -> Run:
    runs = (*turn.status.active, *turn.status.waiting)
    if run.parameters and sum(bool(each.parameters) for each in runs) >= MAX_WAITING:
        raise ValueError(f"{MAX_WAITING} runs with parameters of their own have not ended yet")
    accept_manual(turn, run)
    return run


def _retry(turn: Turn, request: Annotation, who: Requester) -> Run:
    asked, token = split(request.value)
    require_duty(turn, token)
    what, brace, values = asked.partition("{")
    slot, status = _slot_to_retry(turn, what, request.at or turn.now), turn.status
    for other in (*status.active, *status.waiting):
        if other.scheduled_at == slot and not other.cancelled:
            raise ValueError(f"run {other.run_id} of that slot has not ended; cancel it first")
    earlier = [each for each in status.recent_runs if each.scheduled_at == slot]
    original = next((each for each in earlier if each.has_had(what)), earlier[0] if earlier else None)
    parameters = dict(original.parameters) if original and original.parameters else None
    if brace:
        parameters = _overrides(turn, brace + values, parameters)
    run = manual_run(turn, (token or what)[:MAX_VALUE], request.at, who)
    mends = (bool(parameters) and not (original and original.is_trial)) or None
    retry = replace(run, requested_at=run.scheduled_at, scheduled_at=slot, parameters=parameters, mends=mends)
    return _accept(turn, turn.target.as_a_retry(turn, retry))


def _overrides(view: View, text: str, earlier: dict[str, str] | None = None) -> dict[str, str] | None:
    """All the values of a run, or None if they are the declared ones."""
    try:
        values = orjson.loads(text)
    except orjson.JSONDecodeError:
        values = None
    if not isinstance(values, dict):
        raise ValueError('write JSON and a token, as in {"day":"2027-01-01"}/a')
    if view.plan.fault:
        raise ValueError(f"the spec cannot be used: {view.plan.fault.message}")
    declared = dict(view.plan.parameters)
    for name, value in values.items():
        if name not in declared:
            raise ValueError(
                f"{quoted(name)} is not in spec.parameters, which has {', '.join(declared) or 'none'}"
            )
        if not isinstance(value, str) or "\0" in value:
            raise ValueError(f"the value of {name} must be text in quotes, with no NUL character")
    if sum(map(len, (merged := declared | (earlier or {}) | values).values())) > MAX_TOTAL:
        raise ValueError(f"the values would be longer than {MAX_TOTAL} characters in all")
    return None if merged == declared else merged


def _run_with(turn: Turn, request: Annotation, who: Requester) -> Run:
    what, token = split(request.value)
    require_duty(turn, token)
    parameters = _overrides(turn, what)
    run = manual_run(turn, (token or what)[:MAX_VALUE], request.at, who)
    return _accept(turn, replace(run, parameters=parameters))


def _skip(turn: Turn, request: Annotation, _: Requester) -> str:
    """`pauses.is_skipped` does the skipping. This only says what will come of it."""
    try:
        moments = skipped_slots(request.value)
    except ValueError:
        raise ValueError("write slots such as 2027-01-01T03:00:00Z, with commas between them") from None
    offset = turn.definition.offset
    waiting = [run.scheduled_at + each for run in turn.status.waiting for each in (0, offset)]
    for moment in moments:
        if not (moment in waiting or _is_slot(turn, moment) or _is_slot(turn, moment - offset)):
            raise ValueError(f"{stamp(moment)} is no slot, so nothing is skipped")
    coming = [m for m in moments if m > turn.ledger.through + turn.definition.offset or m in waiting]
    if not coming and request.by_hand:
        raise ValueError(f"the slot at {stamp(max(moments))} has passed")
    named = [run for run in turn.status.waiting if is_skipped(turn, run)]
    unsure = [run for run in named if turn.target.may_have_been_sent(turn, run)]
    for run in unsure:
        lifecycle.doubt(turn.state, run)
    if unsure or turn.state.launching in named:
        return f"skipping {', '.join(map(stamp, coming))}, unless it turns out to have been launched already"
    unless = ", unless the CronJob has the slots then" if coming and turn.ledger.deferring else ""
    return f"skipping {', '.join(map(stamp, coming)) or 'nothing, as the slots have passed'}{unless}"


Act = Callable[[Turn, Annotation, Requester], Run | str]
"""Follows a request, and gives the run that it starts or says what was done. Raises ValueError to refuse."""
ACTS: dict[str, Act] = {
    names.CANCEL: cancelling.mark,
    names.RESUME: self_pause.resume,
    names.RETRY: _retry,
    names.RUN_WITH: _run_with,
    names.SKIP: _skip,
}


def _why_ignored(view: View, request: Annotation) -> str | None:
    if not request.by_hand:
        return "it came from Git or from a restore; set it with kubectl annotate --field-manager=by-hand"
    if view.state.new and view.now > view.definition.created + YOUNG:
        return "the object had no status to say whether it was followed before; change its value to ask again"
    return None


def _answer(turn: Turn, key: str, request: Annotation) -> Answer:
    if key != names.SKIP and (why := _why_ignored(turn, request)):
        turn.effects.append(Report("RequestIgnored", f"{key} is ignored, as {why}", warning=False))
        return Answer(key, request.value, f"ignored, as {why}", refused=True)
    who = requesters.report(turn, key, request)
    by = who.in_words if who.name else None
    try:
        if len(request.value) > MAX_REQUEST:
            raise ValueError(f"it is longer than {MAX_REQUEST} characters")
        done = turn.rules.acts[key](turn, request, who)
    except ValueError as error:
        problem = Problem(Reason.REQUEST_REFUSED, f"{key}: {error}")
        note_problem(turn, problem)
        return Answer(key, request.value, problem.message, refused=True, requested_by=by)
    if isinstance(done, Run):
        return Answer(key, request.value, f"accepted for {stamp(done.scheduled_at)}", None, done.run_id, by)
    return Answer(key, request.value, done, requested_by=by)


def follow(turn: Turn) -> None:
    status, requests = turn.status, turn.definition.requests
    if requests or status.requests:
        answers = []
        for key, request in requests.asked.items() if requests else ():
            known = answer_to(status, key)
            answers.append(known if known and known.request == request.value else _answer(turn, key, request))
        status.requests = answers or None
    if status.active or status.waiting:
        cancelling.carry_out(turn)
