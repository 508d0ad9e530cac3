"""`basalt diff` is silent exactly when the runs are the same. The operator itself says which they are."""

import random
from copy import deepcopy
from itertools import islice, takewhile

import orjson
import pytest
from pydantic.alias_generators import to_camel

from basalt.api.instant import instant, stamp
from basalt.api.when.fields import When
from basalt.cli.changes.slots import coming, lacking
from rig import whens
from rig.before_the_merge import job, told
from rig.simulation.replica import Replica
from rig.simulation.simulation import Simulation

DAY = 86400
NOW = instant("2027-03-25T15:00:30Z")
"""A Thursday. Europe's clocks go forward on the Sunday."""
ANY_MOMENT = "2027-01-01T00:00:00Z"

# For each part of a fleet, the ways to write it. Many of them mean the same, always or in some fleets.
WAYS = {
    ("x", "when"): [
        {"at": "02:30"},
        {"cron": "30 2 * * *"},
        {"crons": ["30 2 * * 1-5", "30 2 * * 0,6"]},
        {"at": "04:00"},
        {"cron": "30 2 * * 1-5"},
        {"at": "2:30", "daysOfWeek": ["mon", "tue", "wed", "thu", "fri"]},
        {"every": "12h"},
        {"cron": "0 0,12 * * *"},
    ],
    ("x", "zone"): [{}, {"timeZone": "UTC"}, {"timeZone": "Europe/Berlin"}, {"timeZone": "Europe/London"}],
    ("x", "days"): [
        {},
        {"except": ["2027-01-01"]},
        {"except": ["2027-03-27"]},
        {"except": ["2027-03-26"]},
        {"notBefore": ANY_MOMENT},
        {"notAfter": "2027-03-28T00:00:00Z"},
    ],
    ("x", "calendar"): [
        {},
        {"calendar": "office"},
        {"calendar": "ns/office"},
        {"calendar": "office", "onClosedDay": "Skip"},
    ],
    ("x", "suspend"): [{}, {}, {}, {"suspend": False}, {"suspend": True}],
    ("x", "spread"): [{}, {"spread": "0s"}, {"spread": "1s"}, {"spread": "1h"}, {"spread": "60m"}],
    ("x", "action"): [
        {"jobTemplate": job()},
        {"jobTemplate": job({"restartPolicy": "Never"})},
        {"jobTemplate": job(image="app:2")},
        {"jobTemplate": job(), "jobHistory": {"succeeded": 0}},
        {"http": {"url": "http://x"}},
        {"http": {"url": "http://x", "method": "POST"}},
        {"http": {"url": "http://x", "payload": {"a": 1}}},
    ],
    ("x", "parameters"): [
        {},
        {"parameters": {}},
        {"parameters": {"day": "a"}},
        {"concurrencyPolicy": "Allow"},
    ],
    ("x", "annotations"): [
        {},
        {},
        {"note": "a"},
        {"basalt/paused": "false"},
        {"basalt/paused": "audit"},
        {"basalt/paused-until": ANY_MOMENT},
        {"basalt/paused-until": "2027-03-25T20:00:00Z"},
        {"basalt/paused-until": "2027-03-28T20:00:00Z"},
        {"basalt/skip": "2027-03-26T02:30:00Z"},
        {"basalt/run-now": "a"},
    ],
    ("x", "labels"): [{}, {"team": "a"}, {"frozen": "yes"}],
    ("follower", "when"): [
        {"after": ["x"]},
        {"after": ["x", "x"]},
        {"after": ["x"], "at": "23:00"},
        {"at": "23:00"},
    ],
    ("failing", "retry"): [
        {},
        {"retry": {"attempts": 2}},
        {"retry": {"attempts": 2, "delay": "60s"}},
        {"retry": {"attempts": 3}},
        {"retry": {"attempts": 2, "delay": "30m"}},
        {"pauseAfterFailures": 2},
    ],
    ("failing", "hook"): [
        {},
        {"onFailure": {"http": {"url": "http://a"}}},
        {"onFailure": {"http": {"url": "http://b"}}},
    ],
    ("office", "days"): [
        {},
        {"weekend": ["sun", "sat"]},
        {"closed": ["2027-03-27"]},
        {"closed": ["2027-03-26"]},
        {"weekend": []},
    ],
    ("freeze", "annotations"): [{}, {"note": "a"}, {"basalt/paused": "freeze"}],
}
BASES = {
    "x": ("Schedule", {}),
    "follower": ("Schedule", {"http": {"url": "http://follower"}}),
    "failing": ("Schedule", {"at": "09:00", "http": {"url": "http://failing"}}),
    "office": ("Calendar", {}),
    "freeze": ("ScheduleGroup", {"selector": {"matchLabels": {"frozen": "yes"}}}),
}


def fleet_of(choices):
    fleet = {
        name: {"apiVersion": "basalt.dev/v1", "kind": kind, "spec": dict(spec)}
        | {"metadata": {"name": name, "namespace": "ns", "labels": {}, "annotations": {}}}
        for name, (kind, spec) in BASES.items()
    }
    for (name, part), fields in choices.items():
        (fleet[name]["metadata"][part] if part in ("annotations", "labels") else fleet[name]["spec"]).update(
            fields
        )
    return fleet


def comparable(tick):
    """A manual run can come at any time, so its previous slot is left out."""
    own = ["previousScheduledAt"] if tick["trigger"] == "manual" else []
    return {key: value for key, value in tick.items() if key not in ("runId", "firedAt", "failure", *own)}


def runs_after_applying(old, new):
    """What the operator launches in the days after `old` is changed to `new`, manual runs included."""
    simulation = Simulation(None, stamp(NOW - 60), leader=False)
    world, launched = simulation.world, []
    create_job = world.create_job

    def note_job(body):
        pod = body["spec"]["template"]["spec"]
        environment = {each["name"]: each["value"] for each in pod["containers"][0]["env"]}
        tick = comparable(
            {to_camel(name.removeprefix("BASALT_").lower()): value for name, value in environment.items()}
        )
        launched.append((world.now, [tick, pod["containers"][0]["image"], pod["restartPolicy"]]))
        return create_job(body)

    def note_call(launch):
        said = [launch.action.http.model_dump(mode="json"), launch.origin, comparable(launch.tick(0))]
        launched.append((world.now, said))
        return 400 if launch.action.http.url == "http://failing" else 200, 0

    def write_calendar(body, generation):
        earlier = world.stores["calendars"].get("office", body)["metadata"]
        world.store("calendars", {**body, "metadata": {**earlier, "generation": generation}})

    world.create_job, world.call = note_job, note_call
    write_calendar(old["office"], 1)
    for name, body in old.items():
        if name != "office":
            simulation.add(name, body["spec"], body["metadata"]["annotations"], body["metadata"]["labels"])
    simulation.outage(0.2)
    simulation.wait(60)
    write_calendar(new["office"], 2)
    for name, subject in simulation.subjects.items():
        subject.edit(**dict.fromkeys(old[name]["spec"]) | new[name]["spec"])
        subject.label(**new[name]["metadata"]["labels"])
        subject.annotate(
            dict.fromkeys(old[name]["metadata"]["annotations"]) | new[name]["metadata"]["annotations"], "git"
        )
    simulation.wait(6 * DAY)
    for name in "follower", "x":
        simulation.subjects[name].run_now()
        simulation.wait(60)
    # A retry's pause has a jitter, so times are compared to the nearest ten minutes.
    return sorted((round(at / 600), orjson.dumps(what, option=orjson.OPT_SORT_KEYS)) for at, what in launched)


def disagreement(seed):
    rng = random.Random(seed)
    choices = {part: rng.choice(ways) for part, ways in WAYS.items()}
    part = list(WAYS)[seed % len(WAYS)]
    edit = rng.choice([way for way in WAYS[part] if way != choices[part]])
    old, new = fleet_of(choices), fleet_of(choices | {part: edit})
    said = told(list(old.values()), list(new.values()), now=stamp(NOW))
    are_same = runs_after_applying(deepcopy(old), deepcopy(old)) == runs_after_applying(old, new)
    return are_same, None if are_same == (not said) else (seed, part, choices[part], edit, said, choices)


def test_it_is_silent_exactly_when_the_operator_launches_the_same(monkeypatch):
    monkeypatch.setattr(
        Replica, "_age", lambda _: None
    )  # Tidying the cache each minute would take most of the time.
    results = [disagreement(seed) for seed in range(45)]
    assert [found for _, found in results if found] == []
    assert 10 < sum(are_same for are_same, _ in results) < 35


def related(rng, spec):
    """Another spec, which mostly shares many slots with this one."""
    other = whens.valid(rng)
    if rng.random() < 0.2:
        return other
    field = rng.choice(["except", "notBefore", "notAfter", "timeZone"])
    spec = {name: value for name, value in spec.items() if name != field}
    if "cron" in spec and rng.random() < 0.5:
        return {**spec, "cron": None, "crons": [spec["cron"], whens.cron(rng)]}
    return spec | {field: other.get(field)}


@pytest.mark.parametrize("start", ["2027-03-20T12:00:00Z", "2027-05-31T12:00:00Z", "2027-10-30T22:00:00Z"])
def test_the_slots_that_one_cadence_lacks_are_those_that_a_walk_through_all_of_them_finds(start):
    after, compared = int(instant(start)), 0
    for seed in range(40):
        rng = random.Random(f"{start} {seed}")
        spec = whens.valid(rng)
        try:
            pair = [When.model_validate(each).cadence for each in (spec, related(rng, spec))]
        except ValueError:
            continue
        for one, other in pair, pair[::-1]:
            walked = list(islice(takewhile(lambda slot: slot < after + 380 * DAY, coming(one, after)), 150))
            expected = [slot for slot in walked if not other.holds(slot)]
            last = max(walked, default=0)
            assert list(takewhile(last.__ge__, lacking(one, other, after))) == expected, seed
            compared += bool(expected)
    assert compared > 10
