"""Reading the Secrets of a herd before its slot."""

import asyncio

from basalt.actions.outside import launchers
from basalt.egress import Egress, Guard, Secrets
from basalt.runtime.launch import warm_up
from basalt.runtime.launch.dispatch import Dispatcher
from basalt.runtime.launch.warm_up import HERD, read_secrets
from rig.virtual_operator import START, VirtualOperator, manifest


async def secrets_read_for(sizes):
    """`sizes` gives the number of Schedules for each namespace. The name of one says how its Secret fails."""
    operator, read = VirtualOperator(), []
    queue = {"name": "work", "urlFrom": {"name": "redis", "key": "url"}}
    for namespace, size in sizes.items():
        for number in range(size):
            operator.put(manifest(namespace, f"s{number}", cron="* * * * *", queue=queue))
    operator.lead()
    operator.run(2)

    async def fetch(namespace, name):
        read.append((namespace, name))
        if namespace == "crashes":
            raise RuntimeError
        if namespace == "hangs":
            await asyncio.Event().wait()
        return {"url": b"redis://127.0.0.1"}

    egress = Egress(Guard(["127.0.0.1/32"]), Secrets(fetch))
    due = operator.controller.timers.waking_at(START + 60)
    assert len(due) == sum(sizes.values())
    await read_secrets(due, Dispatcher(launchers(egress, lambda: True)))
    await egress.secrets.close()
    await egress.close()
    return sorted(read)


async def test_the_secret_of_each_herd_is_read_once_and_no_other():
    read = await secrets_read_for({"billing": HERD, "mail": 2 * HERD, "small": HERD - 1})
    assert read == [("billing", "redis"), ("mail", "redis")]


async def test_a_secret_that_cannot_be_read_stops_no_other(monkeypatch):
    monkeypatch.setattr(warm_up, "PATIENCE", 0.5)
    read = await secrets_read_for({"crashes": HERD, "hangs": HERD, "mail": HERD})
    assert read == [("crashes", "redis"), ("hangs", "redis"), ("mail", "redis")]
