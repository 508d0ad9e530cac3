"""The tick controller: it runs the rules on each object when its time comes or something changes.

It does no I/O and reads no clock but the one that it is given, so the simulation drives the same code as the
operator. Effects go to `Outside`, and each answer comes back through `answer`.
"""

import math
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from typing import Protocol

from pydantic import ValidationError

from basalt.api import status as statuses
from basalt.api.status import Status
from basalt.core.decide import decide, fire
from basalt.core.effects import Answer, Effect, Reply, Request
from basalt.core.handover import summarize, take_back, take_over
from basalt.core.state import Handover, Saved, State, Urgency
from basalt.runtime.cache import Cache, Entry
from basalt.runtime.timers import Timers

AFTER_A_BUG = 10
MAX_SKEW = 10


class Outside(Protocol):
    def carry_out(self, entry: Entry, state: State, effect: Effect) -> None:
        """Begin an effect. It is wanted only for as long as `Controller.is_current` says."""

    def withdraw(self, state: State) -> None:
        """Stop whatever is under way for this state."""

    def removed(self, entry: Entry) -> None:
        """An object that this replica led has been deleted, or has moved to another shard."""

    def wake(self) -> None:
        """There is new work for `tick`, `work` or `next_write`."""

    def crashed(self, entry: Entry, error: Exception) -> None: ...


@dataclass(frozen=True, slots=True)
class Write:
    """A status to be written, if the object is still at `version`."""

    entry: Entry
    state: State
    version: str
    status: bytes
    saved: Saved
    urgency: Urgency


class Controller:
    def __init__(self, outside: Outside, clock: Callable[[], float], identity: str) -> None:
        """`identity` must differ from that of every other process, past ones included."""
        self._outside, self._clock, self._identity = outside, clock, identity
        self._numbers = count()
        self.cache = Cache(self)
        self.timers = Timers()
        self.leading = False
        self._pending: OrderedDict[Entry, None] = OrderedDict()
        self._unsaved = {urgency: OrderedDict[Entry, None]() for urgency in (Urgency.FIRST, Urgency.ROUTINE)}

    @property
    def pending(self) -> int:
        return len(self._pending)

    @property
    def unsaved(self) -> int:
        return sum(map(len, self._unsaved.values()))

    def lead(self, handover: Handover) -> None:
        self.step_down()
        self.leading = True
        for entry in sorted(self.cache.entries.values(), key=lambda entry: entry.next_run):
            entry.handover = handover
            self._pending[entry] = None
        self._outside.wake()

    def step_down(self) -> None:
        if self.leading:
            self.leading = False
            for entry in self.cache.entries.values():
                self._interrupt(entry)

    def _interrupt(self, entry: Entry) -> None:
        if entry.state:
            self._outside.withdraw(entry.state)
        entry.replies, entry.armed = (), None
        self.timers.set(entry, math.inf)
        for queue in (self._pending, *self._unsaved.values()):
            queue.pop(entry, None)

    def is_current(self, entry: Entry, state: State) -> bool:
        return self.leading and entry.state is state and entry.handover is None

    def redefining(self, entry: Entry) -> None:
        # A slot that came before the edit was seen belongs to the definition as it was.
        now = self._clock()
        if (
            entry.state
            and self.is_current(entry, entry.state)
            and (entry.wake_at <= now or entry in self._pending)
        ):
            self._step(entry, now)

    def changed(self, entry: Entry) -> None:
        if self.leading:
            entry.armed = None
            self._pending[entry] = None
            self._outside.wake()

    def overwritten(self, entry: Entry) -> None:
        self._interrupt(entry)
        entry.state = None

    def removed(self, entry: Entry) -> None:
        self.overwritten(entry)
        if self.leading:
            self._outside.removed(entry)

    def answer(self, entry: Entry, state: State, request: Request, answer: Answer) -> None:
        if self.is_current(entry, state):
            entry.replies += (Reply(request, answer),)
            self.changed(entry)

    def tick(self, limit: int) -> int:
        """Serve up to `limit` of the objects whose time has come, and say how many that was."""
        now = self._clock()
        due = self.timers.pop(now, limit)
        for entry in due:
            armed, state = entry.armed, entry.state
            if armed and state and armed.at <= now < armed.until:
                entry.armed = None
                fire(state, armed)
                self.timers.set(entry, armed.until)  # Its next slot does not wait for the herd's receipts.
                self._outside.carry_out(entry, state, armed.launch)
            else:
                self._step(entry, now)
        return len(due)

    def work(self, limit: int) -> None:
        """Run the rules on up to `limit` of the objects that something has happened to."""
        for _ in range(min(limit, len(self._pending))):
            self._step(next(iter(self._pending)), self._clock())

    def _state_of(self, entry: Entry, now: float) -> State:
        handover, entry.handover = entry.handover, None
        if entry.state is None:
            try:
                status = statuses.load(entry.stored or b"{}")
            except (
                ValidationError
            ) as error:  # Edited by hand. Nothing is known of the past, so none of it runs.
                self._outside.crashed(entry, error)
                status, entry.not_before = Status(), now
            entry.state = take_over(
                entry.definition,
                status,
                handover or Handover(now, now, now),
                min(entry.not_before, now + MAX_SKEW),
            )
            entry.stored, entry.lineage = None, f"{self._identity}.{next(self._numbers)}."
        elif handover:
            entry.state = take_back(entry.definition, entry.state, handover)
        return entry.state

    def _step(self, entry: Entry, now: float) -> None:
        self._pending.pop(entry, None)
        replies, entry.replies = entry.replies, ()
        try:
            state = self._state_of(entry, now)
            decision = decide(state, self.cache.snapshot(entry), replies, now)
        except (
            Exception
        ) as error:  # One object must not stop the rest. It is taken over again, as after a crash.
            self._outside.crashed(entry, error)
            self._interrupt(entry)
            entry.handover = Handover(now, now, now)
            self.timers.set(entry, now + AFTER_A_BUG)
            return
        entry.armed = decision.armed
        self.timers.set(entry, decision.wake_at)
        for effect in decision.effects:
            self._outside.carry_out(entry, state, effect)
        self._queue_write(entry, state)

    def _queue_write(self, entry: Entry, state: State) -> None:
        if state.unsaved and not entry.saving:
            if state.unsaved is Urgency.FIRST:
                self._unsaved[Urgency.ROUTINE].pop(entry, None)
            self._unsaved[state.unsaved][entry] = None
            self._outside.wake()

    def next_write(self, at_least: Urgency = Urgency.ROUTINE) -> Write | None:
        """The most urgent status to write, as it stands now: changes since it was queued share the write."""
        queue = next(
            (queue for urgency, queue in self._unsaved.items() if queue and urgency >= at_least), None
        )
        if queue is None:
            return None
        entry, _ = queue.popitem(last=False)
        state = entry.state
        assert state is not None
        state.ledger.writer = f"{entry.lineage}{next(self._numbers)}"
        saved = summarize(entry.definition.owner, state.status)
        write = Write(entry, state, entry.version, statuses.dump(state.status), saved, state.unsaved)
        state.unsaved, entry.saving = Urgency.NONE, True
        return write

    def wrote(self, write: Write, landed: bool) -> None:
        entry, state = write.entry, write.entry.state
        entry.saving = False
        if state and state.status is write.state.status:  # The same status, though perhaps in a later term.
            if landed:
                state.saved = write.saved
            else:
                state.unsaved = max(state.unsaved, write.urgency)
        if state and self.is_current(entry, state):
            self._queue_write(entry, state)
            if landed and (
                write.saved.open
                or entry.definition.run_now
                or entry.definition.owner.uid in self.cache.workloads.jobs
            ):
                self.changed(entry)
