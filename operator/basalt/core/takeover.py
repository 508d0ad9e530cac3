"""Taking an object over from its stored status, and noting what a write of status has made safe."""

from basalt.api.reasons import Outcome
from basalt.api.status.ledger import Ledger
from basalt.api.status.run import Run
from basalt.api.status.salvage import LOST_SEQUENCE
from basalt.api.status.summary import Status
from basalt.core.annotations import FIRST_CLAIM
from basalt.core.definition import Definition
from basalt.core.destinations import TargetKind
from basalt.core.identity import Owner
from basalt.core.notices import incidents
from basalt.core.notices.pager import Paging
from basalt.core.rulebook import ALL_RULES
from basalt.core.runs import lifecycle, obstacles
from basalt.core.slots import cursor
from basalt.core.slots.edits import Edits
from basalt.core.state import YOUNG, Handover, Saved, State, Urgency, open_ids, placed_ids
from basalt.core.status.conditions import if_false
from basalt.core.targets.job.memory import JobMemory

_OUTLAST_A_TERM = (Edits, Paging)


def summarize(owner: Owner, status: Status, launching: Run | None = None) -> Saved:
    """What will be safe once `status`, as it stands, has been written."""
    ledger = status.ledger
    if ledger is None or ledger.uid != owner.uid:
        return Saved()
    unfinished = open_ids(owner, status)
    placed, waits = unfinished and placed_ids(status), len(status.waiting) > bool(launching)
    self_paused = status.self_paused is not None
    return Saved(ledger.through, ledger.sequence, ledger.claim, unfinished, placed, waits, self_paused)


def _unused_sequence(definition: Definition, now: float) -> int:
    """A number above any that the object can have given out, for when status has lost count.

    Each number takes a write of status, so no object uses a thousand a second.
    """
    return max(int((now - definition.created) * 1000), 0)


def _new_ledger(definition: Definition, status: Status, now: float, not_before: float) -> Ledger:
    # A claim with no ledger shows that status was erased, unless it was made before there was any status.
    claim = definition.claim.value if definition.claim and definition.claim.by_hand else None
    if claim and claim.startswith(FIRST_CLAIM):
        claim = None
    lost = claim is not None or (status.ledger is not None and not status.ledger.uid)
    young = now < definition.created + YOUNG and not lost
    return Ledger(
        uid=definition.owner.uid,
        through=int(max(definition.created, now if lost else not_before)),
        generation=definition.generation if lost else 1,
        # An object that is first seen after an edit may have been created with any cadence.
        when=definition.when if definition.generation == 1 or lost else "",
        target=definition.plan.target or "",
        sequence=0 if young else _unused_sequence(definition, now),
        pushed=None if lost else 0,
        claim=claim,
    )


def _forget_promises(status: Status) -> None:
    """A restored status is another object's. Keep its history, and drop its runs, conditions and backfill."""
    lifecycle.disown(status)
    status.conditions, status.observed_generation = [], -1
    if (backfill := status.backfill) and backfill.finished < backfill.total:
        backfill.refused = f"the object was restored with {backfill.total - backfill.finished} slots to go"
        backfill.total = backfill.finished
    if backfill:
        backfill.through = None


def _mend(definition: Definition, status: Status, ledger: Ledger, now: float) -> None:
    """Fill in what an earlier release did not store, and drop what an edit by hand has made useless."""
    cursor.move(ledger, int(definition.created))
    if ledger.sequence == LOST_SEQUENCE:
        ledger.sequence = _unused_sequence(definition, now)
    ledger.outbox = [notice for notice in ledger.outbox if notice.sequence is not None]
    incidents.adopt(definition.plan, ledger, now)
    if ledger.failed_slot is None and if_false(status, "LastRunSucceeded"):
        failures = (Outcome.FAILED, Outcome.MISSED)
        slots = [each.scheduled_at or 0 for each in status.recent_problems if each.outcome in failures]
        ledger.failed_slot = max(slots, default=None)
    if ledger.generation == definition.generation:
        ledger.replaces = definition.plan.policy.replaces_cron_job or ledger.replaces
        if (target := definition.plan.target) and target.startswith(f"{ledger.target}:"):
            ledger.target = target  # Release 0.1.0 left the queue's prefix out.


def take_over(definition: Definition, status: Status, handover: Handover, not_before: float = 0) -> State:
    """Begin leading an object. If it is new, it gets no slot from before `not_before`."""
    ledger = status.ledger
    new = ledger is None or ledger.uid != definition.owner.uid
    if ledger is None or new:
        saved = Saved()
        ledger = status.ledger = _new_ledger(definition, status, handover.at, not_before)
        _forget_promises(status)
        handover = Handover(handover.at, definition.created, handover.last_launch)
    else:
        _mend(definition, status, ledger, handover.at)
        saved = summarize(definition.owner, status)
    state = State(status, ledger, saved, handover, ALL_RULES, new, ledger.generation, status.counters.missed)
    obstacles.inherit(state)
    for run in status.waiting:
        if run.sequence or not run.attempt:  # A try is launched only once it has a number.
            lifecycle.doubt(state, run)
    if TargetKind.JOB in (ledger.target, definition.plan.target):  # There may be Jobs that status lacks.
        state.memory[JobMemory].inspect(handover.last_launch)
    return state


def after_an_overwrite(void: State, now: float) -> Handover:
    """Someone else has written the status of an object that this replica leads."""
    started = (run for run in (*void.status.active, *void.status.recent_runs) if run.started_at)
    slots = (int(run.scheduled_at) for run in (*started, void.launching) if run and run.is_first_of_a_slot)
    return Handover(now, now, now, frozenset(slot for slot in slots if slot > void.saved.through))


def take_back(definition: Definition, earlier: State, handover: Handover) -> State:
    """Lead again an object whose status nobody else has written, keeping what was not yet saved."""
    state = take_over(definition, earlier.status, handover)
    state.saved, state.unsaved, state.new = earlier.saved, Urgency(earlier.unsaved), earlier.new
    state.memory.update({kind: earlier.memory[kind] for kind in _OUTLAST_A_TERM if kind in earlier.memory})
    lifecycle.free_unsaved_places(state)
    if earlier.resuming:
        state.handover = Handover(handover.at, earlier.handover.last_seen, handover.last_launch)
    return state
