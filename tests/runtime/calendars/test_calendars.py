"""Calendars in a replica: which objects may use which, and the status that a leader writes."""

import asyncio
import time
from datetime import date
from types import SimpleNamespace

import orjson
import pytest

from basalt.cluster.client import ApiError
from basalt.cluster.informer import STALE, Informer
from basalt.cluster.resources import CALENDARS
from basalt.runtime.calendars.store import read
from basalt.runtime.calendars.worker import CalendarWorker, status_of
from rig.virtual_operator import QUEUE, VirtualOperator, manifest


def office(namespace, generation=1, **spec):
    body = manifest(namespace, "office", kind="Calendar", **spec)
    return {**body, "metadata": {**body["metadata"], "generation": generation}}


@pytest.fixture
async def replica():
    """A leader that serves the namespaces a and b."""
    operator, written = VirtualOperator(), []
    store = operator.cache.calendars.store
    informers = {namespace: Informer(CALENDARS, namespace, None, store) for namespace in "ab"}

    async def request(method, path, patch, media_type):
        written.append(orjson.loads(orjson.dumps(patch[1]["value"])))
        return operator.versioned({**replica.last, "status": written[-1]})

    async def run(calendar=None):
        if calendar:
            replica.last = calendar
            store.put(operator.versioned(calendar))
        await asyncio.sleep(0.3)
        while operator.cache.calendars.unread:
            await asyncio.sleep(0.02)
        operator.run(5)

    def use(name, calendar):
        operator.put(
            manifest("a", name, every="1s", queue=QUEUE, **({"calendar": calendar} if calendar else {}))
        )

    def says(name):
        return "{reason}: {message}".format(**operator.condition("a", name, "Ready"))

    worker = CalendarWorker(
        SimpleNamespace(request=request), operator.cache, [*informers.values()], lambda: True
    )
    replica = SimpleNamespace(**locals())
    task = asyncio.create_task(worker.run())
    operator.lead()
    yield replica
    task.cancel()


async def test_a_calendar_can_be_named_in_any_served_namespace(replica):
    for informer in replica.informers.values():
        informer.prove(time.monotonic())
    for name, calendar in (("own", "office"), ("served", "b/office"), ("unserved", "c/office")):
        replica.use(name, calendar)
    await replica.run(office("b", weekend=[]))

    assert [name for _, name in replica.operator.launches] == ["served"]
    assert "CalendarUnusable: Calendar a/office does not exist" in replica.says("own")
    assert "c/office is in a namespace that this operator does not serve" in replica.says("unserved")
    samples = {each.name: each.value for family in replica.worker.families() for each in family.samples}
    assert samples == {"basalt_calendar_stalled": 0, "basalt_calendar_users": 1}


async def test_without_the_crd_only_the_users_of_calendars_are_stalled(replica):
    replica.informers["a"].fail(ApiError(404, "not found"))
    replica.use("user", "office")
    replica.use("plain", None)
    await replica.run()
    assert "the CRD calendars.basalt.dev is not installed" in replica.says("user")
    assert [name for _, name in replica.operator.launches] == ["plain"]

    replica.informers["a"].prove(time.monotonic())
    await replica.run(office("a", weekend=[]))
    assert replica.says("user") == "Scheduled: "


async def test_no_slot_is_served_by_a_view_that_is_out_of_date(replica):
    replica.informers["a"].prove(time.monotonic() - STALE)
    replica.use("user", "office")
    await replica.run(office("a", weekend=[]))
    assert not replica.operator.launches
    replica.informers["a"].prove(time.monotonic())
    await replica.run()
    assert replica.operator.launches["a", "user"]


async def test_status_is_written_once_for_each_generation(replica):
    for generation, spec in enumerate(({}, {"weekend": ["caturday"]}), 1):
        await replica.run(office("a", generation, **spec))
        await replica.run()
    stalled = [(each["observedGeneration"], each["conditions"][1]["status"]) for each in replica.written]
    assert stalled == [(1, "False"), (2, "True")]


def test_status_lists_the_next_closed_days_by_name():
    spec = {"publicHolidays": ["US", "DE-BY"], "closed": ["2027-12-27/2027-12-28"], "open": ["2027-12-26"]}
    status = status_of(read(office("a", **spec)), "malformed", date(2027, 12, 24), 0)
    assert [tuple(each.values()) for each in status["nextClosedDays"][:6]] == [
        ("2027-12-24", "Christmas Day (observed)"),
        ("2027-12-25", "Christmas Day"),
        ("2027-12-27", "closed"),
        ("2027-12-28", "closed"),
        ("2027-12-31", "New Year's Day (observed)"),
        ("2028-01-01", "New Year's Day"),
    ]
    assert len(status["nextClosedDays"]) == 10
