"""Keeping PagerDuty or an Alertmanager in step with `ledger.incidents`.

An incident is sent once status holds it, and until the pager has taken it. An object makes one such call at
a time, so that none overtakes another.

An Alertmanager stores nothing, and its replicas share no alerts. So it is also reminded of every incident,
which changes nothing in status.
"""

import math
from dataclasses import dataclass, field, replace

from basalt.api.actions.action import Action
from basalt.api.actions.formats import PAGERS, Format
from basalt.api.hooks import HOOKS, Hook, hooks_of
from basalt.api.reasons import NEEDS_A_PERSON, Problem, Reason
from basalt.api.status.ledger import Incident, Ledger
from basalt.core.definition import Definition
from basalt.core.identity import request_id
from basalt.core.launch import ALERT_LASTS, Accepted, Failed, Launch, Page, Receipt, Refused
from basalt.core.notices import incidents, routing
from basalt.core.state import Memory, State
from basalt.core.status.recent_problems import note_problem
from basalt.core.turn import Turn

REMIND_EVERY = 30
"""Each reminder reaches one replica by chance. With 30 in an alert's life, every replica gets some."""
REMEMBER = 3600
"""How long an object's resolved incident is kept, by which a relapse is known."""
TIMEOUT = 10
FIRST_RETRY = 5
_FORGETFUL = frozenset({Format.ALERTMANAGER})


@dataclass(slots=True)
class Paging(Memory):
    action: Action | None = None
    """The hook that has the object's incidents."""
    last_calls: list[Launch] = field(default_factory=list)
    """The calls that resolve them at a pager which the hook no longer names."""
    next_at: dict[int, float] = field(default_factory=dict)
    """By an incident's sequence, when it is next sent."""


def _call(
    definition: Definition, ledger: Ledger, action: Action, incident: Incident, formats: frozenset[Format]
) -> Launch:
    owner = definition.owner
    hook = next((each for each in hooks_of(owner.kind) if HOOKS[each].of_failures), Hook.ON_FAILURE)
    *former, latest = routing.of_incident(ledger, incident)
    return Launch(
        owner,
        action,
        hook,
        incident.sequence,
        request_id(owner, incident.sequence),
        incident.trigger,
        incident.scheduled_at,
        "UTC",
        item=incident.item,
        failure=incident.failure,
        recovered=incident.resolved_at is not None,
        page=Page(incident.number, incident.since, incident.resolved_at, tuple(former)),
        routing=latest,
        formats=formats,
        timeout=TIMEOUT,
        maybe_sent=True,
    )


def last_calls(definition: Definition, state: State) -> list[Launch]:
    """What resolves everything at the object's pager, for when the object or its hook goes."""
    if Paging not in state.memory:
        return []
    paging = state.memory[Paging]
    calls = list(paging.last_calls)
    for incident in state.ledger.incidents or ():
        if paging.action and not (incident.resolved_at and incident.told_to):
            call = _call(definition, state.ledger, paging.action, incident, PAGERS)
            calls.append(replace(call, run_id=f"{call.run_id}-last", recovered=True))
    return calls


def is_outage(receipt: Refused | Failed) -> bool:
    """Whether the fault may pass with no help."""
    return receipt.passing if isinstance(receipt, Failed) else receipt.problem.reason not in NEEDS_A_PERSON


def pause_after_deletion(calls: list[Launch], waited: float, in_outage: bool) -> float | None:
    """How soon a deleted object's last calls are made again, or None if they are given up.

    An Alertmanager's alert ends by itself, and a Secret that went with its object is unlikely to come back.
    """
    stays_open = any(each.action.http and each.action.http.key_from for each in calls)
    if waited >= (incidents.PATIENCE if stays_open and in_outage else ALERT_LASTS):
        return None
    return min(max(waited, FIRST_RETRY), REMIND_EVERY if in_outage else ALERT_LASTS - waited)


def _follow_hook(turn: Turn, paging: Paging) -> None:
    pager = incidents.pager_of(turn.plan)
    if pager is None and turn.plan.fault:
        return  # The hook cannot be read, which does not mean that it has gone.
    action = pager[1] if pager else None
    address = action and incidents.address_of(action)
    if paging.action and incidents.address_of(paging.action) != address:
        paging.last_calls = last_calls(turn.definition, turn.state)
        turn.ledger.incidents = incidents.open_ones(turn)
        for incident in turn.ledger.incidents:
            incident.failing_since = None
            incidents.tell_again(turn, incident)
    paging.action = action
    kept = []
    for incident in (turn.ledger.incidents or ()) if action else ():
        if incident.resolved_at is None:
            if incident.told_to not in (None, address):  # The hook was edited while no leader ran.
                incidents.tell_again(turn, incident)
            kept.append(incident)
        elif turn.now < incident.resolved_at + _kept_for(incident):
            kept.append(incident)
    turn.ledger.incidents = kept


def _kept_for(resolved: Incident) -> float:
    return incidents.PATIENCE if not resolved.told_to else ALERT_LASTS if resolved.number else REMEMBER


def _formats(turn: Turn, action: Action, incident: Incident) -> frozenset[Format]:
    """The receivers that have yet to hear of an incident, or that need a reminder."""
    assert action.http is not None
    if not turn.is_saved(incident.sequence) or not (incident.failure or incident.resolved_at):
        return frozenset()
    if not incident.told_to:
        return PAGERS
    if turn.now >= (incident.resolved_at or math.inf) + ALERT_LASTS:
        incident.failing_since = None
        return frozenset()
    return _FORGETFUL & action.http.possible_formats


def send(turn: Turn) -> None:
    state, paging = turn.state, turn.memory[Paging]
    _follow_hook(turn, paging)
    if turn.ledger.incidents:
        incidents.reroute(turn)
    else:
        routing.forget(turn)
    if any(isinstance(request, Launch) and request.page for request in state.asked):
        return
    if paging.last_calls:  # They go first, as the old hook and the new may lead to one pager after all.
        turn.ask(paging.last_calls[0])
    elif not turn.ledger.incidents:
        del turn.memory[Paging]
    elif paging.action:
        paging.next_at = {
            each.sequence: paging.next_at.get(each.sequence, 0) for each in turn.ledger.incidents
        }
        for incident in sorted(turn.ledger.incidents, key=lambda each: paging.next_at[each.sequence]):
            if formats := _formats(turn, paging.action, incident):
                if not turn.wait_until(paging.next_at[incident.sequence]):
                    turn.ask(_call(turn.definition, turn.ledger, paging.action, incident, formats))
                return


def receive(turn: Turn, launch: Launch, receipt: Receipt) -> Incident | None:
    """Take the receipt of a call. Returns the incident if the call is to be tried again."""
    paging = turn.memory[Paging]
    if launch in paging.last_calls:
        paging.last_calls.remove(launch)
        if isinstance(receipt, Accepted):
            return None
        paging.last_calls = []  # The new pager must not wait for one that is down.
        if launch.action.http and launch.action.http.key_from:  # An Alertmanager's alert ends by itself.
            message = f"{launch.origin} was changed; resolve its earlier incident in PagerDuty by hand"
            note_problem(turn, Problem(Reason.HOOK_FAILED, f"{message}: {receipt.problem.message}"))
        return None
    incident = next((each for each in turn.ledger.incidents or () if each.sequence == launch.position), None)
    if incident is None or not isinstance(receipt, Accepted):
        return incident
    incident.told_to, incident.failing_since = incidents.address_of(launch.action), None
    # A URL in a Secret may have turned out to be no Alertmanager's.
    paging.next_at[incident.sequence] = turn.now + (REMEMBER if receipt.repeat else REMIND_EVERY)
    return None


def try_again(turn: Turn, incident: Incident, pause: float) -> None:
    turn.memory[Paging].next_at[incident.sequence] = turn.now + min(pause, REMIND_EVERY)
