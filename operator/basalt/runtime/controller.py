"""The tick controller: it runs the rules on each object when its time comes or something changes.

It does no I/O and reads no clock but the one that it is given, so the simulation drives the same code as the
operator. Effects go to `Outside`, and each answer comes back through `answer`.

An error in one object's turn fails only that object. Namespaces take turns in every queue.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import count, product

from basalt.api.names import AnyKind
from basalt.api.reasons import Reason
from basalt.api.status import summary as statuses
from basalt.core.decide import decide
from basalt.core.effects import Answer, Reply, Request
from basalt.core.groups import rules as group_rules
from basalt.core.runs import obstacles
from basalt.core.slots.cursor import fire
from basalt.core.state import MAX_SKEW, Handover, State, Urgency
from basalt.core.takeover import after_an_overwrite, summarize, take_back, take_over
from basalt.core.turn import Turn, View
from basalt.runtime.cache.entry import Entry
from basalt.runtime.cache.objects import Cache
from basalt.runtime.internal_errors import Activity, internal_error, show_in_status
from basalt.runtime.outside import Outside
from basalt.runtime.pacing.fair_queue import FairQueue
from basalt.runtime.pacing.time_share import TimeShare
from basalt.runtime.pacing.timers import Timers
from basalt.runtime.status.write_queue import MayWrite, Write, WriteQueue

AFTER_A_BUG = 10
TIME_SLICE = 0.02
"""After this long, `tick` and `work` begin no further object, so that the event loop can renew the Lease."""


class Controller:
    def __init__(self, outside: Outside, clock: Callable[[], float], identity: str) -> None:
        """`identity` must differ from that of every other process, past ones included."""
        self._outside, self._clock, self._identity = outside, clock, identity
        self._numbers = count()
        self.cache = Cache(self)
        self._time_share = TimeShare()
        self.timers = Timers(self._time_share)
        self.leading = False
        self._halted: set[tuple[AnyKind | None, str | None]] = set()
        self.failing: dict[Activity, set[Entry]] = {activity: set() for activity in Activity}
        """The objects for which the latest attempt at each activity raised an error."""
        self.contested = Counter[str]()
        """By namespace, how often someone else wrote the status of an object that this replica led."""
        self._pending: FairQueue[Entry] = FairQueue()
        self._unsaved = WriteQueue()

    @property
    def pending(self) -> int:
        return len(self._pending)

    @property
    def unsaved(self) -> int:
        return len(self._unsaved)

    def now(self) -> float:
        return self._clock()

    def lead(self, handover: Handover) -> None:
        self.step_down()
        self.leading = True
        self._take_over(sorted(self.cache.entries.values(), key=lambda entry: entry.next_run), handover)
        self._outside.wake()

    def step_down(self) -> None:
        if self.leading:
            self.leading = False
            for entry in self.cache.entries.values():
                self._interrupt(entry)
            self.failing[Activity.DECIDING].clear()
            self.failing[Activity.WRITING].clear()

    def halt(self, kind: AnyKind | None, namespace: str | None) -> None:
        """Stop serving the objects of a kind in a namespace, as on stepping down. None stands for all."""
        self._halted.add((kind, namespace))
        now = self._clock()
        for entry in self._entries_of(kind, namespace):
            self._interrupt(entry)
            entry.handover = entry.handover or Handover(now, now, now)
            self.changed(entry)

    def resume(self, kind: AnyKind | None, namespace: str | None, handover: Handover) -> None:
        """Undo a `halt`. Each object is taken over again, unless another halt covers it."""
        self._halted.discard((kind, namespace))
        self._take_over(self._entries_of(kind, namespace), handover)

    def _take_over(self, entries: list[Entry], handover: Handover) -> None:
        for entry in entries:
            entry.handover = handover
            self.cache.groups.forget(entry)
            self.changed(entry)

    def _entries_of(self, kind: AnyKind | None, namespace: str | None) -> list[Entry]:
        return [
            entry
            for entry in self.cache.entries.values()
            if kind in (None, entry.definition.owner.kind) and namespace in (None, entry.namespace)
        ]

    def _is_halted(self, entry: Entry) -> bool:
        keys = product((None, entry.definition.owner.kind), (None, entry.namespace))
        return any(key in self._halted for key in keys)

    def _interrupt(self, entry: Entry) -> None:
        if entry.state:
            self._outside.withdraw(entry.state)
        entry.replies, entry.prepared = (), None
        self.timers.set(entry, math.inf)
        self._pending.discard(entry.namespace, entry)
        self._unsaved.discard(entry)
        self.cache.groups.interrupt(entry)
        self.cache.order.interrupt(entry)
        self.cache.expect_job(entry, None)

    def is_current(self, entry: Entry, state: State) -> bool:
        return self.leading and entry.state is state and entry.handover is None

    def redefining(self, entry: Entry) -> None:
        # A slot that came before the edit was seen belongs to the definition as it was.
        now = self._clock()
        if (
            entry.state
            and self.is_current(entry, entry.state)
            and (entry.wake_at <= now or self._pending.holds(entry.namespace, entry))
        ):
            self._step(entry, now)
        if entry.state and entry.definition.plan.fault:
            obstacles.recheck_at(entry.state, now)  # Its fault may end with no edit, as when room comes free.

    def read(self, entry: Entry, error: Exception | None) -> None:
        if error is None:
            self.failing[Activity.READING].discard(entry)
        elif entry not in self.failing[Activity.READING]:
            self.failed(entry, Activity.READING, error)

    def failed(self, entry: Entry, activity: Activity, error: Exception) -> None:
        self.note_failing(entry, activity)
        self._outside.crashed(entry, error)

    def note_failing(self, entry: Entry, activity: Activity) -> None:
        if self.cache.entries.get(entry.definition.owner.uid) is entry:
            self.failing[activity].add(entry)

    def changed(self, entry: Entry) -> None:
        if self.leading and not (self._halted and self._is_halted(entry)):
            entry.prepared = None
            self._pending.add(entry.namespace, entry)
            self._outside.wake()
        elif self.leading:
            self.cache.groups.stand_in(entry)

    def overwritten(self, entry: Entry) -> None:
        if entry.state and self.is_current(entry, entry.state):
            self.contested[entry.namespace] += 1
            entry.handover = after_an_overwrite(entry.state, self._clock())
        self._drop_state(entry)

    def _drop_state(self, entry: Entry) -> None:
        self.cache.groups.forget(entry)
        self._interrupt(entry)
        entry.state = None

    def removed(self, entry: Entry) -> None:
        if self.leading:
            self._outside.removed(entry)
        self._drop_state(entry)
        for entries in self.failing.values():
            entries.discard(entry)

    def answer(self, entry: Entry, state: State, request: Request, answer: Answer) -> None:
        if self.is_current(entry, state):
            entry.replies += (Reply(request, answer),)
            self.changed(entry)

    def tick(self, limit: int) -> int:
        """Serve up to `limit` of the objects whose time has come, and say how many that was."""
        now, served = self._clock(), 0
        until = now + TIME_SLICE
        while served < limit and now < until and (entry := self.timers.pop(now)):
            served += 1
            prepared, state = entry.prepared, entry.state
            if prepared and state and prepared.at <= now < prepared.until:
                entry.prepared = None
                try:
                    fire(state, prepared)
                    self.timers.set(entry, prepared.until)  # Its next slot does not wait for the receipt.
                    self._outside.carry_out(entry, state, prepared.launch)
                except Exception as error:
                    self._set_aside(entry, error, now)
            else:
                self._step(entry, now)
            began, now = now, self._clock()
            self._time_share.charge(entry.namespace, now - began)
        return served

    def work(self, limit: int) -> None:
        """Run the rules on up to `limit` of the objects that something has happened to."""
        now, waiting = self._clock(), self._pending.namespaces
        until = now + TIME_SLICE
        for _ in range(limit):
            if not waiting or now >= until:
                return
            entry = self._pending.pop(self._time_share.choose(waiting))
            self._step(entry, now)
            began, now = now, self._clock()
            self._time_share.charge(entry.namespace, now - began)

    def _state_of(self, entry: Entry, now: float) -> State:
        handover, entry.handover = entry.handover, None
        if entry.state is None:
            status = statuses.load(entry.stored or b"{}")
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

    def _decide(self, entry: Entry, state: State, replies: Sequence[Reply], now: float) -> Turn:
        """Run the object's rules, and pass on to its groups and followers what has come of that."""
        seen = self.cache.snapshot(entry)
        if entry.group:
            expiry = self.cache.groups.prepare(entry.group)
            decision = group_rules.decide(entry.group, self.cache.groups.reach, state, seen, replies, now)
            decision.wake_at = min(decision.wake_at, expiry)
            return decision
        decision = decide(state, seen, replies, now)
        self.cache.expect_job(entry, decision.job_due)
        if entry.member:
            self.cache.groups.report(entry.member, state, seen, now)
        if entry.node:
            self.cache.order.report(entry.node, View(state, seen, now), decision.waits_for)
        return decision

    def _step(self, entry: Entry, now: float) -> None:
        self._pending.discard(entry.namespace, entry)
        replies, entry.replies = entry.replies, ()
        try:
            state = self._state_of(entry, now)
            decision = self._decide(entry, state, replies, now)
            entry.prepared = decision.prepared
            self.timers.set(entry, decision.wake_at)
            for effect in decision.effects:
                self._outside.carry_out(entry, state, effect)
        except Exception as error:
            self._set_aside(entry, error, now)
            return
        if failing := self.failing[Activity.DECIDING]:
            failing.discard(entry)
        fault = entry.definition.plan.fault
        if fault and fault.reason is Reason.OVER_SHARE and entry.admitted:
            # There is room for it again. Any write brings the whole object back to every replica's cache.
            state.unsaved = Urgency.FIRST
        self._queue_write(entry, state)

    def _set_aside(self, entry: Entry, error: Exception, now: float) -> None:
        """The object's turn has raised an error. It is taken over again later, as after a crash."""
        self.failed(entry, Activity.DECIDING, error)
        self._interrupt(entry)
        self.cache.groups.do_without(entry)
        entry.handover = Handover(now, now, now)
        self.timers.set(entry, now + AFTER_A_BUG)
        if state := entry.state:
            show_in_status(state, entry.definition.generation, internal_error(Activity.DECIDING, error), now)
            self._queue_write(entry, state)

    def _queue_write(self, entry: Entry, state: State) -> None:
        if state.unsaved and not entry.saving:
            self._unsaved.add(entry, state)
            self._outside.wake()

    def hurry(self, entry: Entry) -> bool:
        """Put what has happened to the entry ahead of routine status, and say whether any is unsaved."""
        state = entry.state
        if state is None or not self.is_current(entry, state):
            return False
        if self._pending.holds(entry.namespace, entry):
            self._step(entry, self._clock())
        if state.unsaved:
            state.unsaved = Urgency.FIRST
            self._queue_write(entry, state)
        return bool(state.unsaved) or entry.saving

    def next_write(self, may_write: MayWrite | None = None) -> Write | None:
        """The next status to write, as it stands now: changes since it was queued share the write."""
        while found := self._unsaved.pop(may_write):
            entry, kind = found
            state = entry.state
            assert state is not None
            try:
                state.ledger.writer = f"{entry.lineage}{next(self._numbers)}"
                saved = summarize(entry.definition.owner, state.status, state.launching)
                status = group_rules.dump(state) if entry.group else statuses.dump(state.status)
            except Exception as error:  # It stays unsaved, and is tried again after the object's next turn.
                self.failed(entry, Activity.WRITING, error)
                continue
            write = Write(entry, state, entry.version, status, saved, kind)
            state.unsaved, entry.saving = Urgency.NONE, True
            return write
        return None

    def wrote(self, write: Write, landed: bool) -> None:
        entry, state = write.entry, write.entry.state
        entry.saving, is_awaited = False, write.saved.sequence > write.state.saved.sequence
        if landed and (failing := self.failing[Activity.WRITING]):
            failing.discard(entry)
        if state and state.status is write.state.status:  # The same status, though perhaps in a later term.
            if landed:
                state.saved = write.saved
                state.written |= state is write.state
            else:
                state.unsaved = max(state.unsaved, write.kind.urgency)
        if state and self.is_current(entry, state):
            self._queue_write(entry, state)
            if landed and (
                write.saved.open
                or (is_awaited and state.ledger.duty)
                or entry.member
                or entry.definition.run_now
                or self.cache.workloads.has_jobs(entry.definition.owner)
            ):
                self.changed(entry)
