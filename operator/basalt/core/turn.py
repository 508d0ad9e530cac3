"""One pass of the rules over one object. A `View` only answers questions, and a `Turn` can also act."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from basalt.api.status.run import Requester, Run, Trigger
from basalt.core.definition import Plan
from basalt.core.effects import Effect, Request
from basalt.core.identity import request_id, slot_id
from basalt.core.launch import Launch, Origin
from basalt.core.state import Snapshot, State, Urgency

if TYPE_CHECKING:
    from basalt.core.order.graph import Node
    from basalt.core.runs.target import Prepared, Target

_ORIGINS = {
    Trigger.SCHEDULE: Origin.SCHEDULE,
    Trigger.MANUAL: Origin.MANUAL,
    Trigger.BACKFILL: Origin.BACKFILL,
}
_NO_NODES = frozenset["Node"]()


class View:
    """An object, the cluster around it and the time. A function that takes a `View` changes nothing."""

    __slots__ = ("definition", "ledger", "memory", "now", "plan", "rules", "seen", "state", "status")

    def __init__(self, state: State, seen: Snapshot, now: float) -> None:
        self.state = state
        self.status = state.status
        self.ledger = state.ledger
        self.memory = state.memory
        self.rules = state.rules
        self.seen = seen
        self.definition = seen.definition
        self.plan: Plan = seen.definition.plan
        self.now = now

    @property
    def zone(self) -> str:
        return self.plan.cadence.zone if self.plan.cadence else "UTC"

    @property
    def target(self) -> "Target":
        """Where launches have been going. An edit takes effect here once no launch is under way."""
        return self.rules.targets.get(self.ledger.target.partition(":")[0], self.rules.nowhere)

    @property
    def is_limited(self) -> bool:
        """Whether its runs need places, for which other objects compete."""
        return bool(self.seen.member and self.seen.member.limits) and self.plan.takes_a_place

    def is_saved(self, sequence: int | None) -> bool:
        return sequence is None or sequence <= self.state.saved.sequence

    def is_on_duty(self, moment: float) -> bool:
        """Whether a slot at this moment is this cluster's. Outside a fleet, every slot is."""
        return self.ledger.duty is None or self.ledger.duty.holds(moment)

    def own_part(self, after: int, until: int) -> tuple[int, int]:
        """Narrow (after, until] to this cluster's slots. If there are none, `until` is not above `after`."""
        return self.ledger.duty.part_of(after, until) if self.ledger.duty else (after, until)

    @property
    def stands_by(self) -> bool:
        """Whether the cluster is off duty, and has nothing left to tell of its own slots."""
        return bool(self.ledger.duty and self.ledger.duty.standing_by)

    def slot_run(self, slot: float, count: int = 1) -> Run:
        """The run of a slot, or an entry that stands for the `count` slots up to it."""
        duty = self.ledger.duty
        run_id = slot_id(self.definition.owner, slot, duty.prefix_of(slot) if duty else None)
        return Run(run_id, Trigger.SCHEDULE, slot, count=count if count > 1 else None)

    def due(self, run: Run) -> float:
        if run.retry_at:
            return run.retry_at
        if run.trigger is Trigger.SCHEDULE:
            return run.due_at or run.scheduled_at + self.definition.offset
        return run.requested_at or run.scheduled_at

    def parameters(self, overridden: Mapping[str, str] | None) -> tuple[tuple[str, str], ...]:
        return tuple(overridden.items()) if overridden else self.plan.parameters

    def is_delayed(self, run: Run) -> bool:
        """Whether `spread` still delays a waiting slot. An edit of the cadence accepts such a slot early."""
        return bool(self.definition.offset) and run.is_first_of_a_slot and self.now < self.due(run)

    def is_open(self, run: Run) -> bool:
        """Whether this is a round that has not become due. A run that a person asked for is no round."""
        return bool(self.plan.after) and run.is_first_of_a_slot and run.due_at is None

    def is_stopped(self, run: Run) -> bool:
        """A suspension holds slots back. A pause holds a backfill too, and neither holds a manual run."""
        if self.definition.paused is not None:
            return run.trigger is not Trigger.MANUAL
        return self.plan.suspend and run.trigger is Trigger.SCHEDULE

    def waiting_slots(self) -> list[Run]:
        """The slots that have been accepted and never launched, less the one whose launch is under way."""
        waiting, launching = self.status.waiting, self.state.launching
        return [run for run in waiting if run.is_first_of_a_slot and run is not launching]

    def active_run(self, run_id: str) -> Run | None:
        return next((run for run in self.status.active if run.run_id == run_id), None)

    def launch_of(self, run: Run, maybe_sent: bool = False) -> Launch:
        assert self.plan.action is not None
        return Launch(
            self.definition.owner,
            self.plan.action,
            Origin.RETRY if run.attempt else _ORIGINS[run.trigger],
            run.sequence or int(run.scheduled_at),
            run.run_id,
            run.trigger,
            run.scheduled_at,
            self.zone,
            self.plan.cadence.last_before(run.scheduled_at) if self.plan.cadence else None,
            parameters=self.parameters(run.parameters),
            timeout=self.plan.policy.timeout,
            groups=tuple(self.status.groups or ()),
            maybe_sent=maybe_sent,
            attempt=run.attempt or (1 if self.plan.policy.retry else None),
            fleet=self.ledger.duty.prefix if self.ledger.duty and run.trigger is Trigger.SCHEDULE else None,
        )


class TurnView(View):
    """A view that also knows what has happened so far in a turn. It is all that a source of slots gets."""

    __slots__ = ("adopted", "ended", "foreign", "held")
    adopted: tuple[Run, ...]
    """Runs that an earlier leader launched and did not record, which this turn has found."""
    ended: tuple[Run, ...]
    foreign: tuple[float, ...]
    """Slots that have turned out to be another cluster's."""
    held: bool
    """A source has said that the slots wait for it."""

    @property
    def taken(self) -> set[int]:
        """The slots of the adopted runs."""
        return {int(run.scheduled_at) for run in self.adopted}


class Turn(TurnView):
    """Collects what the rules ask for, and when they want to be run again."""

    __slots__ = ("effects", "job_due", "prepared", "waits_for", "wake_at")

    def __init__(self, state: State, seen: Snapshot, now: float) -> None:
        View.__init__(self, state, seen, now)
        self.adopted, self.ended, self.foreign, self.held = (), (), (), False
        self.prepared: Prepared | None = None
        self.effects: list[Effect] = []
        self.wake_at = math.inf
        self.job_due: float | None = None
        """When the next Job is due, by which herds are counted."""
        self.waits_for: frozenset[Node] = _NO_NODES
        """The upstreams that its open rounds are waiting for."""

    def wait_until(self, moment: float) -> bool:
        """Have the rules run again at a moment. Returns False if that moment has already come."""
        if moment <= self.now:
            return False
        if moment < self.wake_at:
            self.wake_at = moment
        return True

    def ask(self, request: Request) -> None:
        """Make a request, unless it is unanswered or has only just failed."""
        if not self.wait_until(self.state.asked.get(request, 0)):
            self.state.asked[request] = math.inf
            self.effects.append(request)

    def forget(self, request: Request) -> None:
        """The request is no longer wanted, or may be made again at once."""
        self.state.asked.pop(request, None)

    def save(self, urgency: Urgency) -> None:
        self.state.unsaved = max(self.state.unsaved, urgency)

    def next_sequence(self) -> int:
        """Take a number for something that is launched only once status holds it."""
        self.ledger.sequence += 1
        return self.ledger.sequence

    def requested_run(
        self, trigger: Trigger, at: float, request: str | None = None, who: Requester | None = None
    ) -> Run:
        sequence, who = self.next_sequence(), who or Requester()
        return Run(
            request_id(self.definition.owner, sequence),
            trigger,
            at,
            request=request,
            requested_by=who.name,
            request_reason=who.reason,
            request_manager=who.manager,
            sequence=sequence,
        )
