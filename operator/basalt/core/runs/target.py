"""What the rules ask of a target. The answers here suit a backend that cannot be asked what it was sent."""

import math
from dataclasses import dataclass
from typing import ClassVar, Protocol

from basalt.api.reasons import Problem, Reason
from basalt.api.status.run import Run
from basalt.core.launch import Accepted, Launch, Receipt
from basalt.core.runs import lifecycle
from basalt.core.runs.unlaunched import call_unknown
from basalt.core.turn import Turn, View

ASK_AGAIN = 5
TIMED_OUT = Problem(Reason.TIMED_OUT, "stopped at its timeout")


@dataclass(slots=True)
class Prepared:
    """A launch that the rules would make at any time in [`at`, `until`), if nothing happens before.

    It lets a herd go out with no rule run between the slot and the message. Whoever makes it calls `fire`.
    """

    run: Run
    launch: Launch
    at: float
    until: float
    following: int | None
    """The slot after this one."""


class PastSlots(Protocol):
    """What a backfill asks of a cadence."""

    def next_after(self, t: int) -> int | None: ...

    def count(self, after: int, until: int, *, limit: int | None = None) -> int: ...


def timeout_at(view: View, run: Run) -> float:
    """An invalid spec stops nothing."""
    limit = None if view.plan.fault else view.plan.policy.timeout
    return (run.started_at or 0) + limit if limit else math.inf


class Target:
    records_first: ClassVar[bool] = False
    """A run is written to status as active before any work is done for it."""
    catches_up: ClassVar[bool] = True
    """A slot that is late through an outage waits for earlier runs, instead of being skipped."""
    keeps_order: ClassVar[bool] = False
    """The backend refuses a slot once it has taken a later one."""
    backlog_goes_first: ClassVar[bool] = False
    """Under `catchUp: All`, no slot starts before those that are being caught up."""
    ends_with_its_leader: ClassVar[bool] = False
    """A new leader cannot follow work that the last one began, so such work needs no place in a group."""
    leaves_a_trace: ClassVar[bool] = True
    """A new leader can find out whether a slot was launched."""
    awaits_items: ClassVar[bool] = False
    """A run lasts until the Jobs of its items have ended, and tells itself of those that fail."""

    # Requests that name slots.

    def may_be_a_slot(self, view: View, moment: int) -> bool:
        return view.plan.cadence is not None and view.plan.cadence.holds(moment)

    def past_slots(self, turn: Turn, after: int, until: int) -> PastSlots | None:
        """At least the slots in (after, until]. None while they are being found out."""
        return turn.plan.cadence

    def as_a_retry(self, view: View, run: Run) -> Run:
        """Narrow a new run to what is left of its slot. Raises ValueError if it cannot be retried."""
        return run

    # Launching.

    def launch(self, turn: Turn, run: Run) -> None:
        turn.effects.append(turn.launch_of(run, self.may_have_been_sent(turn, run)))
        lifecycle.begin_launch(turn.state, run)

    def accepted(self, turn: Turn, run: Run, receipt: Accepted) -> None:
        """The backend has the run's launch."""
        lifecycle.deliver(turn, run, receipt.at)
        if receipt.repeat:
            lifecycle.count_repeat(turn.state)

    def prepare(self, turn: Turn) -> Prepared | None:
        """Do ahead of time whatever makes the next slot's launch quick."""
        return None

    # Following and stopping an active run.

    def follow(self, turn: Turn, run: Run) -> None:
        """End the run if it is over, and stop it if it has taken too long."""
        raise NotImplementedError

    def finished(self, turn: Turn, run: Run, receipt: Receipt) -> None:
        """A receipt has come for a run that this replica was waiting on."""
        raise NotImplementedError

    def is_ending(self, view: View, run: Run) -> bool:
        """Whether the run is being stopped, or is about to be."""
        return False

    def stop(self, turn: Turn, run: Run, problem: Problem) -> None:
        raise NotImplementedError

    def superseded_at(self, view: View, run: Run) -> float:
        """When the slot after the run's is due."""
        if (view.status.last_schedule_time or 0) > run.scheduled_at:
            return 0  # An edit may since have removed the slot that was launched.
        following = view.plan.cadence.next_after(int(run.scheduled_at)) if view.plan.cadence else None
        return math.inf if following is None else following + view.definition.offset

    # Recovering after a crash or a lost reply.

    def maybe_sent_until(self, view: View) -> float:
        """Slots up to here may have been launched by whoever had the object before."""
        return view.state.handover.last_launch - view.definition.offset

    def may_have_been_sent(self, view: View, run: Run) -> bool:
        """Whether a run that status does not show as launched may have been."""
        if run.in_doubt is False and view.plan.fault:
            return False  # What kept the last leader from launching it still holds.
        doubted = run.run_id in view.state.maybe_sent or (
            run.is_first_of_a_slot and run.scheduled_at <= self.maybe_sent_until(view)
        )
        return doubted and not any(proves(view, run) for proves in view.rules.never_sent)

    def note_lost_reply(self, turn: Turn, run: Run) -> None:
        lifecycle.doubt(turn.state, run)

    def give_up_unconfirmed(self, turn: Turn, run: Run, problem: Problem) -> None:
        call_unknown(turn, run, f"no reply was recorded, and {problem.message}")

    def leave(self, turn: Turn) -> str | None:
        """The action now points elsewhere. Returns why unrecorded slots must not be launched there, if so."""
        return None

    def clean_up(self, turn: Turn) -> None:
        """Settle whatever is left over once the runs have been seen to."""
