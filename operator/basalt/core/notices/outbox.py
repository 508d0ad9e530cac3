"""Delivering notices. Each is launched only once status holds it, so a crash neither loses nor renames it."""

from basalt.api.actions.formats import PAGERS, Format
from basalt.api.hooks import HOOKS
from basalt.api.reasons import NEEDS_A_PERSON, Problem, Reason
from basalt.api.status.ledger import Incident, Notice
from basalt.core.identity import request_id
from basalt.core.launch import Accepted, Launch, Receipt, Refused
from basalt.core.notices import hooks, pager, routing
from basalt.core.notices.incidents import PATIENCE
from basalt.core.state import Snapshot, State
from basalt.core.status.recent_problems import note_problem
from basalt.core.turn import Turn

REPORT_AFTER = 60
LAST_RETRY = 120
_NO_PAGERS = frozenset(Format) - PAGERS


def is_used(state: State, seen: Snapshot) -> bool:
    ledger = state.ledger
    was_used = (
        ledger.outbox or ledger.quiet or ledger.incident or ledger.incidents or pager.Paging in state.memory
    )
    return bool(seen.definition.plan.hooks or was_used)


def send(turn: Turn) -> None:
    """Launch each hook's oldest notice. One hook never waits for another."""
    if turn.ledger.incidents or pager.Paging in turn.memory:
        pager.send(turn)
    if not turn.ledger.outbox:
        return
    busy = {
        request.origin for request in turn.state.asked if isinstance(request, Launch) and not request.page
    }
    owner = turn.definition.owner
    for notice in list(turn.ledger.outbox):
        assert notice.sequence is not None
        run_id, action = request_id(owner, notice.sequence), turn.plan.hook(notice.hook)
        if notice.job_name:
            continue  # It stays until its Job has ended.
        if action is None:
            if not turn.plan.fault:
                hooks.drop(turn, notice)
        elif hooks.is_for_a_pager(notice.hook, action):
            hooks.drop(turn, notice)
        elif notice.hook not in busy and turn.is_saved(notice.sequence):
            busy.add(notice.hook)
            launch = Launch(
                owner,
                action,
                notice.hook,
                notice.sequence,
                run_id,
                notice.trigger,
                notice.scheduled_at,
                turn.zone,
                item=notice.item,
                failure=notice.failure,
                result=notice.result,
                parameters=turn.parameters(notice.parameters),
                recovered=bool(notice.recovered),
                routing=routing.wanted(turn),
                formats=_NO_PAGERS if HOOKS[notice.hook].of_failures else None,
                maybe_sent=True,
            )
            turn.ask(launch)


def receive(turn: Turn, launch: Launch, receipt: Receipt) -> float | None:
    """Take a hook's receipt. Returns how soon to try again, for a notice that is tried for a day."""
    if launch.page:
        if (incident := pager.receive(turn, launch, receipt)) and not isinstance(receipt, Accepted):
            pager.try_again(turn, incident, _note_failing(turn, launch, incident, receipt.problem))
        return None
    notice = next((each for each in turn.ledger.outbox if each.sequence == launch.position), None)
    if notice is None:
        return None
    if isinstance(receipt, Accepted):
        notice.job_name = receipt.job_name
        if notice.job_name is None:
            hooks.drop(turn, notice)
        return None
    since = notice.failing_since or turn.now
    if turn.now >= since + PATIENCE or not (isinstance(receipt, Refused) or receipt.passing):
        hooks.drop(turn, notice, receipt.problem.message)
        return None
    return _note_failing(turn, launch, notice, receipt.problem)


def _note_failing(turn: Turn, launch: Launch, unsent: Notice | Incident, problem: Problem) -> float:
    """Report a failure that lasts, once. Returns how soon to try again."""
    since = unsent.failing_since = unsent.failing_since or turn.now
    reported = (each.last_time for each in turn.status.recent_problems if each.reason is Reason.HOOK_FAILED)
    lasting = turn.now >= since + REPORT_AFTER or problem.reason in NEEDS_A_PERSON
    if lasting and next(reported, 0) < int(since):
        message = f"{launch.origin}: {problem.message}; it is tried {'again' if launch.page else 'for a day'}"
        note_problem(turn, Problem(Reason.HOOK_FAILED, message))
    return min(max((turn.now - since) / 4, pager.FIRST_RETRY), LAST_RETRY)
