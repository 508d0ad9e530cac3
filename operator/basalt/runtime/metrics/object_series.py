"""The series that each Schedule and Reconciler has. They are read from its state, so they outlive a leader.

The lines are written here, as the client library takes many times as long over each. No label value needs
escaping: it is a Kubernetes name, or one of a closed list.
"""

import time
from collections.abc import Callable, Iterator, Sequence

from basalt.api.reasons import IN_TURN, Reason
from basalt.api.status.run import Trigger
from basalt.core.definition import Definition
from basalt.core.requests.pauses import as_of
from basalt.core.state import State
from basalt.core.status.readiness import late_runs
from basalt.runtime.cache.entry import Entry
from basalt.runtime.metrics import catalog

SLICE = 200
"""How many objects are read between two turns of the event loop."""

Samples = Sequence[tuple[str, float]]
"""Each sample's further labels, and its value."""


def _sample(value: float | None) -> Samples:
    return (("", value),) if value else ()


def _condition_is(state: State, kind: str, status: str) -> Samples:
    for condition in state.status.conditions:
        if condition.type == kind and condition.status == status:
            return (("", 1),)
    return (("", 0),)


def _says_self_paused(state: State) -> bool:
    """`Ready` says so unless a person has set a pause too."""
    return any(each.reason == Reason.SELF_PAUSED for each in state.status.conditions)


def _stands_by(state: State) -> bool:
    return bool(state.ledger.duty and state.ledger.duty.standing_by)


def _is_paused(definition: Definition, state: State) -> bool:
    """By a person. A group's pause shows only in status."""
    by_a_group = state.status.groups and state.status.suspended and not definition.plan.suspend
    return definition.paused is not None or bool(by_a_group and not _says_self_paused(state))


def _suspended(definition: Definition, state: State) -> Samples:
    """Not while its CronJob has the slots, as that goes on running."""
    return _sample((definition.plan.suspend or _is_paused(definition, state)) and not state.ledger.deferring)


def _next_run(definition: Definition, state: State) -> Samples:
    slot = state.ledger.next
    if slot is None or definition.halted or state.ledger.deferring:
        return ()
    return _sample(slot + definition.offset)


def _waiting_since(definition: Definition, state: State) -> Samples:
    moments = [run.started_at for run in state.status.active if run.reason is Reason.POD_NOT_STARTED]
    for run in () if state.ledger.deferring else state.status.waiting:
        if run.reason in IN_TURN:
            continue
        if run.retry_at:
            if run.sequence and not _is_paused(definition, state):  # Its pause is over.
                moments.append(run.retry_at)
        elif run.trigger is Trigger.MANUAL:
            moments.append(run.requested_at or run.scheduled_at)
        elif run.trigger is Trigger.SCHEDULE and not (
            state.status.self_paused or _is_paused(definition, state)
        ):
            # A run that is being caught up has had its chance only since the outage ended.
            due = run.due_at or run.scheduled_at + definition.offset
            moments.append(max(due, state.handover.at) if run.caught_up else due)
    return _sample(min(filter(None, moments), default=None)) if moments else ()


def _last_problems(_: Definition, state: State) -> Samples:
    return [
        (f',outcome="{problem.outcome}",reason="{problem.reason}"', problem.last_time)
        for problem in state.status.recent_problems
        if problem.outcome
    ]


_FAMILIES: dict[catalog.Gauge, Callable[[Definition, State], Samples]] = {
    catalog.NEXT_RUN: _next_run,
    catalog.LAST_SUCCESS: lambda _, state: _sample(state.status.last_successful_time),
    catalog.FAILING: lambda _, state: _condition_is(state, "LastRunSucceeded", "False"),
    catalog.STALLED: lambda _, state: _condition_is(state, "Stalled", "True"),
    catalog.NOT_CONSUMED: lambda _, state: _sample(_condition_is(state, "QueueConsumed", "False")[0][1]),
    catalog.SUSPENDED: _suspended,
    catalog.SELF_PAUSED: lambda _, state: _sample(
        state.status.self_paused is not None and not _stands_by(state)
    ),
    catalog.WAITING_SINCE: _waiting_since,
    catalog.LATE_SLOTS: lambda _, state: (
        _sample(len(late_runs(state.status))) if state.status.recent_problems else ()
    ),
    catalog.CONSECUTIVE_SKIPS: lambda _, state: _sample(state.ledger.skips),
    catalog.LAST_PROBLEM: _last_problems,
}


def exposition(entries: Sequence[Entry]) -> Iterator[str]:
    """The text, in pieces that are each quick to make. An entry may change or go between two of them."""
    now = time.time()
    for gauge, read in _FAMILIES.items():
        name = gauge.name
        yield f"# HELP {name} {gauge.meaning}\n# TYPE {name} gauge\n"
        for start in range(0, len(entries), SLICE):
            lines = []
            for entry in entries[start : start + SLICE]:
                # Until it has been taken over, its state may be that of an earlier term.
                if entry.state is None or entry.handover:
                    continue
                owner = entry.definition.owner
                for labels, value in read(as_of(entry.definition, now), entry.state):
                    lines.append(
                        f'{name}{{kind="{owner.kind!s}",object_namespace="{owner.namespace}",'
                        f'name="{owner.name}"{labels}}} {int(value)}\n'
                    )
            yield "".join(lines)
