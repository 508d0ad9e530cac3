"""`ledger.incidents`: what a pager should show. `pager` tells it, so nothing here is ever dropped or queued.

A Schedule or a Reconciler has one incident. A group has one for each set of members that failed together.
"""

from functools import lru_cache

from basalt.api.actions.action import Action
from basalt.api.actions.formats import PAGERS
from basalt.api.hooks import HOOKS, Hook
from basalt.api.reasons import Reason
from basalt.api.status.ledger import Failure, Incident, Ledger, Notice
from basalt.api.status.run import Trigger
from basalt.api.status.summary import RecentProblem
from basalt.core.definition import Plan
from basalt.core.identity import digest
from basalt.core.notices import routing
from basalt.core.turn import Turn, View

PATIENCE = 24 * 3600
"""How long a receiver that fails is waited for."""
MAX_RELAPSES = 2
"""An object flaps once its trouble has come back this often."""
STEADY = 10 * 60
"""The incident of an object that flaps is resolved only this long after its last failure."""


def pager_of(plan: Plan) -> tuple[Hook, Action] | None:
    """The hook for failures, if it may be a pager's."""
    for hook, action in plan.hooks:
        if HOOKS[hook].of_failures and action.http and action.http.possible_formats & PAGERS:
            return hook, action
    return None


@lru_cache(maxsize=256)
def address_of(action: Action) -> str:
    """Changes when the hook is pointed elsewhere, and not with its timeout or its headers."""
    http = action.http
    assert http is not None
    secrets = (f"{each.name}/{each.key}" if each else None for each in (http.url_from, http.key_from))
    return digest(http.url, *secrets)


def open_ones(view: View) -> list[Incident]:
    return [each for each in view.ledger.incidents or () if each.resolved_at is None]


def failure_of(problem: RecentProblem) -> Failure:
    return Failure(problem.reason, problem.message, 1, problem.run_id or "", problem.outcome)


def tell_again(turn: Turn, incident: Incident) -> None:
    incident.sequence, incident.told_to = turn.next_sequence(), None


def reroute(turn: Turn) -> None:
    """Open incidents follow an edit of `notices`, or of the cluster's name."""
    if routing.follow(turn):
        for incident in open_ones(turn):
            tell_again(turn, incident)


def add(turn: Turn, notice: Notice) -> Incident:
    reroute(turn)
    now, sequence = turn.now, turn.next_sequence()
    incident = Incident(notice.trigger, notice.scheduled_at, now, now, sequence, notice.failure, notice.item)
    turn.ledger.incidents = [*(turn.ledger.incidents or ()), incident]
    return incident


def _may_reword(view: View, incident: Incident, notice: Notice) -> bool:
    """While the object has paused itself, that is what a person most needs to read."""
    old, new = (each.failure and each.failure.reason for each in (incident, notice))
    return not view.status.self_paused or old is not Reason.SELF_PAUSED or new is Reason.SELF_PAUSED


def note_failure(turn: Turn, notice: Notice, is_news: bool) -> None:
    """Open an object's own incident. One that is open is told again only if the failure is news."""
    if pager_of(turn.plan) is None:
        return
    earlier = next(iter(turn.ledger.incidents or ()), None)
    if earlier and earlier.resolved_at is None:
        earlier.changed_at = turn.now
        if is_news and _may_reword(turn, earlier, notice):
            earlier.trigger, earlier.scheduled_at = notice.trigger, notice.scheduled_at
            earlier.failure, earlier.item = notice.failure, notice.item
        if is_news:
            tell_again(turn, earlier)
        return
    turn.ledger.incidents = []
    add(turn, notice).relapses = (earlier.relapses or 0) + 1 if earlier else None


def resolve(turn: Turn, incident: Incident) -> None:
    """The pager hears of a failure before it hears of the end, or a brief one would page nobody."""
    if (incident.relapses or 0) >= MAX_RELAPSES and turn.wait_until(incident.changed_at + STEADY):
        return
    given_up = turn.now >= (incident.failing_since or turn.now) + PATIENCE
    if incident.told_to or given_up or incident.failure is None:
        incident.resolved_at, incident.failing_since = turn.now, None
        tell_again(turn, incident)


def adopt(plan: Plan, ledger: Ledger, now: float) -> None:
    """An earlier release stored only that an incident was open, and its pager's calls were in the outbox."""
    unsent = [notice for notice in ledger.outbox if HOOKS[notice.hook].of_failures]
    if ledger.incidents is not None or not (ledger.incident or unsent):
        return
    ledger.incidents = []
    if pager := pager_of(plan):
        incident = Incident(Trigger.SCHEDULE, int(now), now, now, ledger.sequence)
        if last := next((notice for notice in reversed(unsent) if not notice.recovered), None):
            incident.trigger, incident.scheduled_at = last.trigger, last.scheduled_at
            incident.failure, incident.item = last.failure, last.item
        else:
            incident.told_to = address_of(pager[1])
        ledger.incidents.append(incident)
