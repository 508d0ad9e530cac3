"""`basalt next` leaves out what will not be served, and the page's coming day has the same launches."""

import json
import time
from collections import Counter

import pytest

from basalt.api.instant import instant, stamp
from basalt.cli.triage import coming
from basalt.cli.triage.concerns import next_launch
from basalt.cli.triage.sources import Sources
from basalt.cli.triage.states import Outlook
from rig import files
from rig.simulation.simulation import HTTP, Simulation

DAY = 86400
NOON = "2027-03-01T12:00:00Z"


def live(name, kind="Schedule", annotations=None, labels=None, status=None, **spec):
    metadata = {"namespace": "shop", "name": name, "annotations": annotations or {}, "labels": labels or {}}
    body = files.called(name, **spec) if kind == "Schedule" else files.schedule(name, kind, **spec)
    return body | {"metadata": metadata, "status": status or {}}


def group(name, **annotations):
    keys = {f"basalt/{key.replace('_', '-')}": value for key, value in annotations.items()}
    return live(name, "ScheduleGroup", keys, selector={"matchLabels": {"in": name}})


UNSEEN = {"suspended": True, "groups": ["basalt/freeze"]}
LEDGER = {"uid": "a", "through": NOON, "generation": 1, "when": "", "target": ""}
DUTY = {"fleet": "shop", "since": "2027-03-01T14:00:00Z", "until": "2027-03-01T20:00:00Z"}
FLEET = [
    group("timed", paused_until="2027-03-01T15:00:00Z"),
    group("endless", paused="incident"),
    live("office", "Calendar", closed=["2027-03-01"]),
    live("plain", every="15m"),
    live("dense", every="20s", annotations={"basalt/skip": NOON}),
    live("spread", every="hour", spread="50m"),
    live("closed", every="hour", calendar="office"),
    live("own-pause", every="hour", annotations={"basalt/paused-until": "2027-03-01T13:00:00Z"}),
    live("skipping", every="hour", annotations={"basalt/skip": NOON}),
    live("in-timed", every="hour", labels={"in": "timed"}),
    live("in-endless", every="hour", labels={"in": "endless"}),
    live(
        "in-unseen",
        every="hour",
        status=UNSEEN | {"ledger": LEDGER | {"pausedUntil": "2027-03-01T17:30:00Z"}},
    ),
    live("on-duty", every="hour", status={"ledger": LEDGER | {"duty": DUTY}}),
    live("standby", every="hour", status={"ledger": LEDGER | {"duty": {"fleet": "shop"}}}),
    live("in-unseen-endless", every="hour", status=UNSEEN),
]


def first_slots(done):
    return {each["name"]: [slot[8:16] for slot in each["next"]] for each in json.loads(done.stdout)}


def test_next_begins_where_the_last_pause_ends_and_leaves_out_a_skipped_slot(room, basalt):
    room.put(*FLEET)
    options = "next", "--from=2027-03-01T11:59:50Z", "--count=1", "-ojson"
    expected = {
        "plain": ["01T12:00"],
        "dense": ["01T12:00"],
        "spread": ["01T12:00"],
        "closed": ["02T00:00"],
        "own-pause": ["01T13:00"],
        "skipping": ["01T13:00"],
        "in-timed": ["01T15:00"],
        "in-endless": [],
    }
    by_status = {"in-unseen": ["01T18:00"], "in-unseen-endless": [], "on-duty": ["01T14:00"], "standby": []}
    assert first_slots(basalt(*options)) == expected | by_status
    assert first_slots(basalt(*options, "--count=9"))["on-duty"][-1] == "01T19:00"
    assert first_slots(files.basalt(*options, stdin=files.as_list(FLEET[:-4]))) == expected
    assert "paused until 2027-03-01T15:00:00Z" in basalt(*options[:2]).stdout


@pytest.mark.parametrize("now", ["2027-03-01T11:59:59Z", NOON, "2027-03-01T12:07:31Z"])
def test_the_coming_day_has_the_launches_of_next(room, basalt, now):
    room.put(*FLEET)
    earlier, now, bodies = (
        stamp(instant(now) - 3600),
        int(instant(now)),
        {each["metadata"]["name"]: each for each in FLEET},
    )
    listed = json.loads(basalt("next", f"--from={earlier}", "--within=25h", "-ojson").stdout)
    assert len(listed) == 9
    for each in listed:
        launches = [int(instant(slot)) + each.get("spreadSeconds", 0) for slot in each["next"]]
        launches = [at for at in launches if now < at <= now + DAY]
        quarters = coming.launches(bodies[each["name"]], now, Sources(FLEET))
        assert {first // 900: count for first, count in quarters} == Counter(at // 900 for at in launches)
        assert quarters[0].first == launches[0]


def test_the_next_run_of_a_timed_pause_is_the_one_that_the_operator_then_launches():
    schedule = Simulation({"every": "10m", "http": HTTP}).wait(100)
    schedule.annotate({"basalt/paused-until": "2027-03-01T00:40:00Z"})
    expected = next_launch(schedule.wait(5).body, Outlook(schedule.world.now, 0, True))
    assert schedule.wait(2400).slots == [stamp(expected)] == ["2027-03-01T00:40:00Z"]


@pytest.mark.parametrize(
    ("day", "zone", "said"),
    [
        ("2027-01-06T12:00:00Z", "UTC", "Wednesday 2027-01-06 (Epiphany)"),
        ("2027-01-05T16:00:00Z", "Asia/Tokyo", "Wednesday 2027-01-06 (Epiphany)"),
        ("2027-01-07T03:00:00Z", "America/Los_Angeles", "Wednesday 2027-01-06 (Epiphany)"),
        ("2027-01-09T12:00:00Z", "UTC", "Saturday 2027-01-09 (weekend)"),
        ("2027-01-07T12:00:00Z", "UTC", None),
    ],
)
def test_status_names_the_closed_day_in_the_objects_own_zone(room, basalt, monkeypatch, day, zone, said):
    monkeypatch.setattr(time, "time", lambda: instant(day))
    status = {"timeZone": zone, "ledger": LEDGER}
    room.put(
        live("office", "Calendar", publicHolidays=["DE-BY"]),
        live("daily", at="09:00", timeZone=zone, calendar="office", status=status),
        live("monthly", every="month", dayOfMonth=20, timeZone=zone, calendar="office", status=status),
    )
    concerns = json.loads(basalt("status", "-ojson").stdout)["concerns"]
    told = {"daily": f"no slot today, as Calendar office closes {said}", "office": f"closed today, {said}"}
    assert {each["name"]: each["message"] for each in concerns} == (told if said else {})


def test_a_team_that_may_not_read_its_calendar_is_told_of_the_closed_day_from_its_own_status(room, basalt):
    today = int(time.time()) // DAY
    ledger = LEDGER | {"calendar": f"ab:{today}:{(1 << 256) - 2:x}"}
    room.put(live("daily", every="hour", calendar="shared/office", status={"ledger": ledger}))
    room.refuse = lambda request: 403 if "/shared/" in request.path else None
    assert "no slot today, as Calendar shared/office closes" in basalt("status").stdout
    (entry,) = json.loads(basalt("next", "--count=1", "-ojson").stdout)
    assert entry["next"] == [stamp((today + 1) * DAY)]
