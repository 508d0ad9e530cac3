"""Each namespace's share of the requests in flight, through the dispatcher."""

import asyncio
from collections import Counter

import pytest

from basalt.api.actions.action import Action
from basalt.api.names import Kind
from basalt.api.reasons import Reason
from basalt.api.status.run import Trigger
from basalt.core.identity import Owner
from basalt.core.launch import Accepted, Launch, Origin
from basalt.runtime.launch import dispatch
from basalt.runtime.launch.dispatch import JOB, Dispatcher


class Hanging:
    """A launcher whose every launch has a route of its own, and the sender of those launches."""

    batch, parallel = 1, 256

    def __init__(self):
        self.dispatcher = Dispatcher({"http": self, "stream": self, JOB: None})
        self.begun, self.receipts, self.tasks = Counter(), [], {}
        self.answer = asyncio.Event()

    def route(self, owner, action):
        return owner.uid

    async def launch(self, launches):
        self.begun[launches[0].owner.namespace] += 1
        await self.answer.wait()
        return [Accepted(0)]

    def wants(self, launch):
        return True

    def receive(self, launch, receipt):
        self.receipts.append(receipt)

    async def send(self, namespace, count, size=0, kind="http"):
        spec = {"url": "http://app"} if kind == "http" else {"url": "redis://redis", "name": "work"}
        action = Action.model_validate({kind: {**spec, "payload": {"text": "x" * size}}})
        for number in range(count):
            uid = f"{namespace}-{kind}-{number}"
            owner = Owner(Kind.SCHEDULE, namespace, uid, uid)
            self.dispatcher.submit(
                Launch(owner, action, Origin.SCHEDULE, 0, uid, Trigger.SCHEDULE, 0, "UTC"), self
            )
        await self.settle()

    async def settle(self):
        for _ in range(50):
            await asyncio.sleep(0)

    async def finish(self):
        self.answer.set()
        while self.dispatcher.busy:
            await asyncio.sleep(0)


@pytest.mark.parametrize(
    ("kind", "size", "share"), [("http", 0, 512), ("http", 256 * 1024 - 100, 128), ("queue", 0, 128)]
)
async def test_a_namespace_gets_its_share_whatever_its_urls_and_the_rest_wait(kind, size, share):
    backend = Hanging()
    await backend.send("noisy", 600, size, kind)
    await backend.send("quiet", 1, size, kind)
    assert backend.begun == {"noisy": share, "quiet": 1}

    await backend.finish()
    assert backend.receipts == [Accepted(0)] * 601


async def test_hanging_calls_delay_no_message_of_their_namespace():
    backend = Hanging()
    await backend.send("noisy", 600)
    await backend.send("noisy", 1, kind="queue")
    assert backend.begun["noisy"] == 513
    await backend.finish()


async def test_several_namespaces_are_bounded_together_and_shut_nobody_out():
    backend = Hanging()
    for namespace in "abcde":
        await backend.send(namespace, 512)
    assert backend.begun == {**dict.fromkeys("abcd", 512), "e": 8}

    for number in range(10):
        backend.tasks[f"a-http-{number}"].cancel()
    await backend.settle()
    assert backend.begun["e"] == 10  # The total has room for two, now that ten have gone.
    await backend.finish()


async def test_a_launch_that_finds_no_room_in_time_is_refused_unsent(monkeypatch):
    monkeypatch.setattr(dispatch, "SHARE_PATIENCE", 0)
    backend = Hanging()
    await backend.send("noisy", 513)
    await asyncio.sleep(0.01)
    (refusal,) = backend.receipts
    assert (refusal.problem.reason, refusal.maybe_sent) == (Reason.OVER_SHARE, False)
    assert "HTTP calls in flight (512" in refusal.problem.message
    await backend.finish()


async def test_abandoned_calls_give_their_room_back():
    backend = Hanging()
    await backend.send("noisy", 600)
    for task in list(backend.tasks.values()):
        task.cancel()
    await backend.settle()
    backend.begun.clear()
    await backend.send("noisy", 600)
    assert backend.begun["noisy"] == 512
    await backend.finish()
