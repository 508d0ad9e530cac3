"""What the commands say of a fleet, given the Leases, the Pods and the objects of a simulated cluster."""

import time

import click
import pytest

from basalt.api import names
from basalt.api.duty import Duty
from basalt.api.instant import stamp
from basalt.cli.duty import report, standby
from basalt.cluster.client import ApiError
from rig.simulation.by_hand import at
from rig.simulation.fleet import LONG_AGO, MIDNIGHT, Region
from rig.simulation.simulation import JOB

UNTIL = MIDNIGHT + 2 * 3600
LEAVING, STAYING = Duty("shop", "east", LONG_AGO, UNTIL), Duty("shop", "east", LONG_AGO)


class Api:
    """`leaders` and `replicas` are duties. None for either list stands for a refusal."""

    def __init__(self, leaders, replicas=()):
        self._lists = {
            "leases": leaders and [self._lease(each) for each in leaders],
            "pods": replicas and [self._pod(*each) for each in enumerate(replicas)],
        }

    def _lease(self, duty):
        metadata = {"namespace": "ops", "annotations": {names.DUTY: duty.flags if duty else ""}}
        return {"metadata": metadata, "spec": {"holderIdentity": "a", "renewTime": stamp(time.time())}}

    def _pod(self, number, duty):
        arguments = ["operator", *(duty.flags.replace("fleet=", "fleet ").split() if duty else ())]
        return {"metadata": {"name": f"basalt-{number}"}, "spec": {"containers": [{"args": arguments}]}}

    async def list(self, path, **_):
        if (found := self._lists[path.rpartition("/")[2]]) is None:
            raise ApiError(403, "forbidden")
        return found


async def told(api, bodies=(), now=MIDNIGHT):
    duty = await report.look(api, "ns")
    for body in bodies:
        duty.see(body)
    return duty.told(now, everywhere=False)


@pytest.mark.parametrize(
    ("duty", "on_duty", "words"),
    [
        (STAYING, True, "is on duty"),
        (LEAVING, True, "is on duty until 2027-03-01T02:00:00Z"),
        (Duty("shop", "east"), False, "stands by"),
        (Duty("shop", "east", UNTIL), False, "stands by, and is on duty from 2027-03-01T02:00:00Z"),
        (Duty("shop", "east", LONG_AGO, MIDNIGHT), False, "has stood by since 2027-03-01T00:00:00Z"),
    ],
)
async def test_the_headline_says_whether_the_cluster_is_on_duty(duty, on_duty, words):
    said = await told(Api([duty], [duty]))
    assert (said.headline, said.on_duty) == (f"Cluster east of the fleet shop {words}.", on_duty)


async def test_nothing_is_said_outside_a_fleet():
    assert await told(Api([None])) is None


@pytest.mark.parametrize(
    ("leaders", "replicas", "agree", "words"),
    [
        ([LEAVING], [LEAVING, LEAVING], True, "Every replica has until 2027-03-01T02:00:00Z (2 Pods)"),
        ([LEAVING], [LEAVING, STAYING, None], False, "ops/basalt-1, ops/basalt-2 has another"),
        ([STAYING], [LEAVING, STAYING], False, "ops/basalt-0 has another"),
        ([LEAVING, STAYING], [LEAVING, STAYING], False, "the leader of a shard has another"),
        ([LEAVING], None, None, "cannot be told whether every replica has until"),
        ([LEAVING], [], None, "no Pod of the operator was found in ops"),
    ],
)
async def test_every_replica_is_said_to_have_until_only_if_that_was_seen(leaders, replicas, agree, words):
    said = await told(Api(leaders, replicas))
    assert words in said.lines[0]
    assert (said.as_json()["replicasAgree"], said.needs_a_person) == (agree, agree is False)


@pytest.mark.parametrize("leaders", [[LEAVING], None], ids=["admin", "tenant"])
async def test_what_does_not_cross_is_listed_once_until_is_set(leaders):
    east = Region("east", {"at": "01:00", "jobTemplate": JOB}, LONG_AGO, UNTIL)
    east.world.job_time = 10**6
    for name, when in {"report": {"at": "03:00"}, "at-once": {}, "before": {"at": "01:30"}}.items():
        east.add(name, {**when, "after": ["x"], "jobTemplate": JOB})
    daily = {"at": "05:00", "jobTemplate": JOB}
    east.add("from-git", daily, {names.PAUSED: "everywhere"})
    east.add("own", daily, {names.EVERY_CLUSTER: "true"}).annotate({names.PAUSED: "here only"})
    east.add("brief", daily).annotate({names.PAUSED_UNTIL: stamp(UNTIL - 1)})
    east.add("held", daily).annotate({names.PAUSED: "incident", names.SKIP: "2027-03-01T05:00:00Z"})
    bodies = at(east, "01:10:00").world.stores["objects"].values()
    assert (await told(Api(leaders, [LEAVING]), bodies, east.world.now)).lines[1:] == [
        "Straddles: report: its round at 2027-03-01T03:00:00Z needs the slot 2027-03-01T01:00:00Z of x, "
        "so it waits in the next cluster until x is run by hand there.",
        "Stays behind: held: it is paused by hand: incident.",
        "Stays behind: held: it skips 2027-03-01T05:00:00Z.",
        "Unfinished: x: 1 run is running, from 2027-03-01T01:00:00Z.",
        "Unfinished: at-once: 1 run is waiting, from 2027-03-01T01:00:00Z.",
    ]


def test_a_hand_back_is_refused_in_a_standby_unless_the_object_runs_in_every_cluster():
    west = Region("west", {"every": "day", "jobTemplate": JOB})
    own = west.add("own", {"every": "day", "jobTemplate": JOB}, {names.EVERY_CLUSTER: "true"})
    west.wait(5)
    for schedule, duties in ((west.body, []), (None, [west.duty])):
        with pytest.raises(click.ClickException, match="stands by"):
            standby.require_duty_to_hand_back([own.body, schedule], duties)
    standby.require_duty_to_hand_back([own.body], [west.duty])
    standby.require_duty_to_hand_back([None], [Duty("shop", "west", 1)])
