"""The HTTP calls of runs that this replica has going.

A call is not cut when its replica loses the Lease, since the receiver would go on working. It is left to
end, and if the replica leads the object again, the rules take its receipt from here.
"""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from basalt.core.effects import Answer
from basalt.core.identity import Owner
from basalt.core.launch import Launch, Receipt, Sent
from basalt.runtime.launch.dispatch import Dispatcher

Listener = Callable[[Answer], bool]
"""Takes an answer to the rules, and says whether they were there to take it."""


class _Call:
    def __init__(
        self, owner: Owner, listener: Listener, wanted: Callable[[], bool], ended: Callable[["_Call"], None]
    ) -> None:
        self.owner, self.listener, self._wanted, self._ended = owner, listener, wanted, ended
        self.tasks: dict[str, asyncio.Task[None]] = {}
        self.sent: Sent | None = None
        self.receipt: Receipt | None = None
        self.cancelled = self.old = False

    def wants(self, launch: Launch) -> bool:
        if self.cancelled or not self._wanted():
            self._ended(self)
            return False
        return True

    def sending(self, clock: Callable[[], float]) -> None:
        self.sent = Sent(clock())
        self.listener(self.sent)

    def receive(self, launch: Launch, receipt: Receipt) -> None:
        self.receipt = receipt
        if self.listener(receipt) or not self.sent:
            self._ended(self)


class Calls:
    def __init__(self, dispatcher: Dispatcher, clock: Callable[[], float] = time.time) -> None:
        self._dispatcher, self._clock = dispatcher, clock
        self._by_owner: dict[str, dict[str, _Call]] = {}

    def make(self, launch: Launch, listener: Listener, wanted: Callable[[], bool]) -> None:
        """Make a call, unless this replica has already sent it."""
        owner, run_id = launch.owner, launch.run_id
        if self.rejoin(owner, run_id, listener):
            return
        self.cancel(owner, run_id)
        call = _Call(owner, listener, wanted, lambda ended: self._forget(ended, run_id))
        self._by_owner.setdefault(owner.uid, {})[run_id] = call
        self._dispatcher.submit(replace(launch, on_sent=partial(call.sending, self._clock)), call)

    def rejoin(self, owner: Owner, run_id: str, listener: Listener) -> bool:
        """Listen to a call that was sent in an earlier term, and say whether there is one."""
        call = self._by_owner.get(owner.uid, {}).get(run_id)
        if call is None or call.sent is None:
            return False
        call.listener = listener
        listener(call.sent)
        if call.receipt and listener(call.receipt):
            self._forget(call, run_id)
        return True

    def cancel(self, owner: Owner, run_id: str) -> None:
        if call := self._by_owner.get(owner.uid, {}).get(run_id):
            call.cancelled = True
            self._forget(call, run_id)
            for task in call.tasks.values():
                task.cancel()

    def cancel_all(self, owner: Owner) -> None:
        for run_id in list(self._by_owner.get(owner.uid, ())):
            self.cancel(owner, run_id)

    def age(self) -> None:
        """Forget the receipts that nobody has taken since the last call."""
        for run_id, call in [each for calls in self._by_owner.values() for each in calls.items()]:
            if call.old:
                self._forget(call, run_id)
            call.old = call.receipt is not None

    def _forget(self, call: _Call, run_id: str) -> None:
        calls = self._by_owner.get(call.owner.uid, {})
        if calls.get(run_id) is call:
            del calls[run_id]
            if not calls:
                del self._by_owner[call.owner.uid]
