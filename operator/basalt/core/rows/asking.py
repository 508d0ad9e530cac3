"""What people can ask of a Schedule with forEach: one row's run or next slot, a retry, and a backfill."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace

from basalt.api import names
from basalt.api.instant import stamp
from basalt.api.requests import answer_to, item_in, split
from basalt.api.status import history
from basalt.api.status.rows import MAX_FAILED_KEYS, Lookup, RowProgress, Span
from basalt.api.status.run import Requester, Run
from basalt.core.annotations import MAX_VALUE, Annotation
from basalt.core.requests.forcing import require_duty
from basalt.core.requests.manual_runs import MAX_BACKFILL, accept_manual, manual_run
from basalt.core.row_requests import LookUp
from basalt.core.rows import surveys
from basalt.core.rows.memory import RowMemory
from basalt.core.state import Urgency
from basalt.core.turn import Turn, View


def _check_has_rows(view: View) -> None:
    if view.plan.fault:
        raise ValueError(f"the spec cannot be used: {view.plan.fault.message}")
    if view.plan.rows is None:
        raise ValueError("only a Schedule with forEach has rows")


def run_item(turn: Turn, request: Annotation, who: Requester) -> Run:
    _check_has_rows(turn)
    what, token = split(request.value)
    require_duty(turn, token)
    item = item_in(what)
    accept_manual(
        turn, run := replace(manual_run(turn, (token or what)[:MAX_VALUE], request.at, who), item=item)
    )
    return run


def accept_look_up(turn: Turn, request: Annotation, _: Requester) -> str:
    _check_has_rows(turn)
    item_in(split(request.value)[0])
    return "the answer follows in status.rows.lookup"


def look_up(turn: Turn) -> None:
    memory, answer, plan = turn.memory[RowMemory], answer_to(turn.status, names.LOOK_UP), turn.plan
    if plan.rows is None or plan.cadence is None:
        return
    rows = surveys.status_of(turn)
    if answer is None or answer.refused:
        rows.lookup = None
    elif not (memory.looking_up or (rows.lookup and rows.lookup.request == answer.request)):
        item = item_in(split(answer.request)[0])
        memory.looking_up = LookUp(plan.rows.source, plan.cadence, item, answer.request)
        turn.effects.append(memory.looking_up)


def receive_lookup(turn: Turn, _: LookUp, lookup: Lookup) -> None:
    turn.memory[RowMemory].looking_up = None
    if turn.definition.halted and lookup.next_run_time:
        lookup = replace(lookup, message=f"{lookup.message}, if the Schedule has been resumed by then")
    surveys.status_of(turn).lookup = lookup
    turn.save(Urgency.FIRST)


def as_a_retry(view: View, run: Run) -> Run:
    """A retry takes only the rows that have not had the slot. Raises ValueError if those are not known."""
    slot, status = run.scheduled_at, view.status
    entry = next((each for each in view.ledger.unfinished or () if each.slot == slot), None)
    if entry and entry.rest:
        return replace(run, rows=entry.rest)
    latest = next((each for each in status.recent_runs if each.scheduled_at == slot), None)
    if latest and latest.item:
        return replace(run, item=latest.item)
    ended = [each for each in history.entries(status) if each.slot == slot]
    if not entry and ended and all(each.duration is None for each in ended):
        was_a_slot = any(each.trigger is not run.trigger for each in ended)
        return replace(run, rows=RowProgress(to_do=(Span(),), every_row=not was_a_slot or None))
    raise ValueError(
        f"no row of {stamp(slot)} is known to be left: none failed, more than {MAX_FAILED_KEYS} did, "
        "or the run is too old; run one row with basalt run --item, or all with a backfill"
    )


@dataclass(frozen=True, slots=True)
class _Listed:
    slots: Sequence[int]

    def next_after(self, t: int) -> int | None:
        index = bisect_right(self.slots, t)
        return self.slots[index] if index < len(self.slots) else None

    def count(self, after: int, until: int, *, limit: int | None = None) -> int:
        return bisect_right(self.slots, until) - bisect_right(self.slots, after)


def past_slots(turn: Turn, after: int, until: int) -> _Listed | None:
    """The instants of a backfill, once a survey has found them."""
    surveying = turn.memory[RowMemory].backfill
    if surveying.answered and (surveyed := surveys.current(turn, surveying)):
        order = surveying.answered[0]
        # The range of a request that reaches into the future grows while its survey is under way.
        covers = order.after <= after and min(until, int(surveying.asked_at)) <= order.until
        is_whole = order.after == after or surveyed.until == order.until
        is_going = turn.status.backfill and turn.status.backfill.through is not None
        if (
            covers
            and is_whole
            and (is_going or turn.now < surveying.asked_at + surveying.took + surveys.REACH)
        ):
            return _Listed(surveyed.due)
    surveys.ask(turn, surveying, after, until, MAX_BACKFILL + 1)
    return None
