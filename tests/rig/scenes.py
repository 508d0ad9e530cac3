"""Objects in the states that a person on call meets. The real rules write their status, on virtual time."""

import re
import time

import orjson

from basalt.api.instant import stamp
from basalt.core import identity
from basalt.core.workloads import pods
from rig.simulation.simulation import JOB, QUEUE, Simulation
from rig.simulation.world import container

HOUR = 3600
NO_IMAGE = container(
    waiting={"reason": "ImagePullBackOff", "message": 'Back-off pulling image "acme/feed:v41"'}
)


def now():
    """Never just after a slot, where a scene would look different. It may be a little ahead of the clock."""
    return max(time.time(), time.time() // 300 * 300 + 130)


def begin(spec, hours):
    """A Schedule that was created so many hours ago."""
    return Simulation(spec, start=stamp(int(now() - hours * HOUR) + 0.5))


def until_now(simulation):
    return simulation.wait(max(now() - simulation.world.now, 0))


def vary(simulation, hours, seconds):
    """Let Jobs take about so many seconds."""
    for step in range(int(hours * 4)):
        simulation.world.job_time = round(
            seconds * simulation.world.chance(f"took {step} {seconds}", 0.5, 1.3)
        )
        simulation.wait(HOUR / 4)
    return simulation


def healthy(every="15m", hours=8, seconds=60, **spec):
    return until_now(vary(begin({"every": every, "jobTemplate": JOB, **spec}, hours), hours, seconds))


def failing():
    simulation = vary(begin({"every": "15m", "jobTemplate": JOB}, 8), 7.25, 90)
    simulation.world.job_fails, simulation.world.job_time = True, 1
    return until_now(simulation)


def recovered():
    simulation = vary(begin({"every": "15m", "jobTemplate": JOB}, 8), 3, 70)
    simulation.world.job_fails = True
    simulation.wait(HOUR / 4).world.job_fails = False
    return until_now(vary(simulation, 4.5, 71))


def without_image():
    simulation = vary(begin({"every": "30m", "jobTemplate": JOB}, 12), 11.5, 40)
    simulation.world.obstacle = {"phase": "Pending", "containerStatuses": [NO_IMAGE]}
    return until_now(simulation)


def without_broker():
    simulation = begin({"every": "10m", "catchUp": "All", "queue": QUEUE}, 6).wait(6 * HOUR - 1300)
    simulation.disturb("queue", "refused", HOUR)
    return until_now(simulation)


def after_an_outage(slots=3):
    simulation = vary(begin({"every": "15m", "jobTemplate": JOB}, 8), 3, 30)
    simulation.wait(300 - simulation.world.now % 900 + 900).outage((slots + 1) * 900)
    return until_now(vary(simulation, 4.5, 31))


def hanging(**spec):
    simulation = vary(begin({"every": "15m", "jobTemplate": JOB, **spec}, 8), 7, 45)
    simulation.world.job_time = 10 * HOUR
    return until_now(simulation)


def paused():
    simulation = vary(begin({"every": "15m", "jobTemplate": JOB}, 8), 7.5, 20)
    simulation.annotate({"basalt/paused": "database failover"})
    return until_now(simulation)


def in_line():
    """A group of one place. `dump` has had it for some minutes, and `vacuum` waits."""
    group = begin({"selector": {}, "maxActive": 1}, 0.25)
    group.world.job_time = HOUR
    for name, later in (("dump", 240), ("vacuum", 300)):
        group.add(name, {"once": stamp(int(group.world.now + later)), "jobTemplate": JOB})
    until_now(group)
    return [named(group.subjects[name], f"shop/{name}") for name in ("x", "dump", "vacuum")]


def hourly_from(minutes_ago):
    return {"cron": f"{(int(now()) // 60 - minutes_ago) % 60} * * * *"}


def retrying():
    spec = {"retry": {"attempts": 3, "delay": "20m"}, "jobTemplate": JOB}
    simulation = vary(begin(hourly_from(5) | spec, 30), 29.5, 120)
    simulation.world.job_fails, simulation.world.job_time = True, 1
    return until_now(simulation)


def in_order():
    """`extract` has been running for some minutes, and `report` waits for it."""
    hourly = hourly_from(6) | {"jobTemplate": JOB}
    first = begin(None, 30)
    extract, report = first.add("extract", hourly), first.add("report", hourly | {"after": ["extract"]})
    vary(first, 29.5, 500).world.job_time = HOUR
    until_now(first)
    return [named(extract, "data/extract"), named(report, "data/report")]


def named(simulation, name, **labels):
    """The Schedule, as `namespace/name`."""
    (namespace, name), body = name.split("/"), simulation.body
    metadata = body["metadata"] | {"namespace": namespace, "name": name, "labels": labels}
    status = orjson.loads(
        re.sub(rb"\bx(?=-r?[0-9])", name.encode(), orjson.dumps(body["status"]))
    )  # Its Jobs.
    return {"apiVersion": "basalt.dev/v1", **body, "metadata": metadata, "status": status}


def pod_of(body, run, exit_code=0):
    metadata = body["metadata"]
    owner = identity.Owner(body["kind"], metadata["namespace"], metadata["name"], metadata["uid"])
    job = identity.job_name(owner, run["runId"])
    return {
        "kind": "Pod",
        "metadata": {
            "namespace": owner.namespace,
            "name": f"{job}-x7k2p",
            "uid": job,
            "creationTimestamp": run["scheduledAt"],
            "labels": {pods.JOB_NAME: job},
        },
        "spec": JOB["spec"]["template"]["spec"],
        "status": {"containerStatuses": [container(terminated={"exitCode": exit_code})]},
    }


def with_rows(name="shop/digest", *, failed_row="17"):
    """One slot is going out. In an earlier one a row failed, and a row's zone is bad."""
    body = named(healthy("hour", hours=3), name)
    status, source = body["status"], {"postgres": {"url": "postgresql://db/shop", "query": "select"}}
    latest, earlier, *_ = status["recentRuns"]
    fault = {"id": failed_row, "message": "its payload is not a JSON object"}
    latest["rows"] = {"sent": 12_408, "total": 12_408}
    earlier |= {"outcome": "Failed", "reason": "ItemFailed", "message": "1 row failed"}
    earlier["rows"] = {"sent": 99, "failed": 1, "total": 100, "failures": [fault]}
    facts = {key: earlier[key] for key in ("outcome", "reason", "message", "runId", "scheduledAt")}
    status["recentProblems"] = [facts | {"count": 1, "lastTime": earlier["finishedAt"]}]
    status["ledger"]["unfinished"] = [{"slot": earlier["scheduledAt"]}]
    going = {"runId": "going", "trigger": "schedule", "rows": {"sent": 41_000, "total": 96_210}}
    status["active"] = [going | dict.fromkeys(("scheduledAt", "startedAt"), stamp(int(time.time())))]
    bad = {"id": "9", "tenantId": "acme", "message": "time_zone: 'Mars' is not an IANA time zone"}
    status["rows"] = {"ownTimes": True, "bad": 3, "badRows": [bad]}
    del status["history"]
    return body | {"spec": body["spec"] | {"forEach": source}}


def five_broken():
    return [
        named(failing(), "billing/invoices", team="money"),
        named(without_image(), "shop/product-feed"),
        named(without_broker(), "shop/cart-reminders"),
        named(after_an_outage(), "billing/usage-rollup", team="money"),
        named(hanging(concurrencyPolicy="Forbid"), "data/warehouse-sync"),
    ]


def crowd(size):
    simulation = healthy("5m", hours=17, seconds=40)
    return [named(simulation, f"team-{index % 40:02}/job-{index:05}") for index in range(size)]
