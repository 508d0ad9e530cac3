"""What `basalt diff` says of each kind of change."""

import pytest

from basalt.api import kinds
from basalt.api.actions.http import Http
from basalt.api.base import PositiveDuration
from basalt.api.calendar import CalendarSpec
from basalt.api.group import GroupSpec
from basalt.api.schedule import ScheduleSpec
from rig.before_the_merge import annotated, cron_job, job, run_diff, told, with_metadata
from rig.files import called, schedule

NIGHTLY = called(at="02:00")
TONIGHT = "tonight's 02:00 (Tue 2027-03-02)"
ALL_DROPPED = f"so {TONIGHT} and all later slots are dropped"
ROWS = {"postgres": {"url": "postgres://app@db/app", "query": "select id from accounts"}}
HOOK = {"http": {"url": "http://pager"}}


def calendar(**spec):
    return schedule("office", "Calendar", **spec)


def group(**spec):
    return schedule("db", "ScheduleGroup", **{"selector": {"matchLabels": {"uses": "db"}}, **spec})


def member(body):
    return with_metadata(body, labels={"uses": "db"})


def of_fields(old, new, **both):
    both = {"at": "02:00", **both}
    if not {"jobTemplate", "queue", "http"} & {*old, *both}:
        both["http"] = {"url": "http://hooks/x"}
    return told(schedule(**both | old), schedule(**both | new)).get("a", [])


def test_a_faster_cadence_is_told_by_its_rate():
    assert told(called(cron="0 * * * *"), called(cron="* * * * *")) == {
        "a": [
            "24 a day becomes 1,440",
            "every hour becomes every minute",
            "today's 15:01 (Mon 2027-03-01) is added, and more after it",
        ]
    }


@pytest.mark.parametrize(
    ("new", "line"),
    [
        ({"except": ["2027-03-02"]}, f"{TONIGHT} is dropped"),
        ({"except": ["2031-12-24"]}, "02:00 on Wed 2031-12-24 is dropped"),
        ({"daysOfWeek": ["mon", "tue", "wed", "thu", "fri"]}, "1 a day becomes 5 a week"),
        (
            {"except": ["2027-08-01/2027-08-14"]},
            "14 slots are dropped, from 02:00 on Sun 2027-08-01 to 02:00 on Sat 2027-08-14",
        ),
        ({"every": "month"}, "1 a day becomes 1 a month"),
        ({"notAfter": "2040-01-01T12:00:00Z"}, "02:00 on Mon 2040-01-02 is dropped, and more after it"),
        ({"notAfter": "2027-01-01T00:00:00Z"}, "has no slot left"),
        ({"at": "16:00"}, "the next run comes only 14h after the last, not 24h"),
        ({"at": "14:00"}, "the next run comes 36h after the last, not 24h"),
        ({"suspend": True}, f"is suspended, {ALL_DROPPED}"),
        ({"spread": "10m"}, "launches 8m16s after each slot"),
        ({"timeZone": "Etc/UTC"}, "the tick's timeZone: UTC becomes Etc/UTC"),
        (
            {"except": ["2027-03-01"]},
            "the next tick's previousScheduledAt becomes 2027-02-28T02:00:00Z, not 2027-03-01T02:00:00Z",
        ),
    ],
)
def test_slots_that_are_dropped_or_moved_are_named(new, line):
    assert line in of_fields({}, new)


def test_a_difference_that_shows_only_at_a_clock_change_is_found():
    old, new = (called(cron=each, timeZone="Europe/Berlin") for each in ("0 * * * *", "0 0-23 * * *"))
    assert told(old, new)["a"][0].startswith("02:00 on Sun 2027-10-31")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"cron": "0 2 * * *"}, {"at": "2:00"}),
        ({"cron": "0 1,2 * * *"}, {"crons": ["0 2 * * *", "0 1 * * mon-fri", "0 1 * * sat,sun"]}),
        ({"every": "5m"}, {"cron": "@every 300s"}),
        ({"at": "02:00", "except": ["2026-12-24"]}, {"at": "02:00", "notBefore": "2020-01-01T00:00:00Z"}),
        ({"at": "02:00", "suspend": True}, {"every": "minute", "suspend": True}),
        ({"once": "2020-01-01T00:00"}, {"once": "2020-01-01T00:00", "suspend": True}),
    ],
)
def test_the_same_slots_in_other_words_are_no_change(old, new):
    assert told(called(**old), called(**new)) == {}


def test_what_changes_no_run_is_not_mentioned():
    old = [
        schedule(
            at="02:00", jobTemplate=job(resources={"limits": {"cpu": 1}}), retry={"attempts": 2}, timeout="1h"
        )
    ]
    template = job(
        {"restartPolicy": "Never"},
        imagePullPolicy="IfNotPresent",
        resources={"limits": {"cpu": "1000m"}, "requests": {}},
    )
    new = schedule(
        at="02:00",
        jobTemplate=template | {"metadata": {"creationTimestamp": None}},
        retry={"attempts": 2, "delay": "60s"},
        timeout="60m",
        concurrencyPolicy="Allow",
        jobHistory={"failed": 5},
        notices={"severity": "info"},
    )
    other = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}}
    new = with_metadata(new, namespace="default", labels={"a": "b"}, annotations={"note": "c"})
    assert told(old, [other, new, calendar(), group(maxActive=1)]) == {}


def test_an_added_and_a_removed_object():
    assert told([NIGHTLY], [called("b", every="hour"), called("c", at="02:00", suspend=True)]) == {
        "a": [f"is removed, {ALL_DROPPED}"],
        "b": ["is added: every hour, 24 a day, beginning with today's 16:00 (Mon 2027-03-01)"],
        "c": ["is added, but is suspended"],
    }


@pytest.mark.parametrize(
    ("notes", "lines"),
    [
        ({"paused": "audit"}, [f"is paused, {ALL_DROPPED}"]),
        ({"paused": "false"}, []),
        ({"paused_until": "2027-03-02T02:00:00Z"}, []),
        (
            {"paused_until": "2027-03-02T02:00:01Z"},
            [f"is paused until 2027-03-02T02:00:01Z, so {TONIGHT} is dropped"],
        ),
        ({"skip": "2027-03-02T02:00:00Z"}, [f"{TONIGHT} is skipped"]),
        ({"run_now": "b"}, ["gets a manual run when this is applied, as basalt/run-now changes"]),
        ({"run_now": "false"}, []),
        (
            {"backfill": "2027-02-01T00:00:00Z/2027-03-01T00:00:00Z/a"},
            ["backfills 28 slots when this is applied: 2027-02-01T00:00:00Z/2027-03-01T00:00:00Z/a"],
        ),
        ({"cancel": "all/a"}, ["is sent the request basalt/cancel when this is applied: all/a"]),
        ({"of_a_later_release": "on"}, ["basalt/of-a-later-release is added: on"]),
    ],
)
def test_annotations_in_git(notes, lines):
    assert told(NIGHTLY, annotated(NIGHTLY, **notes)).get("a", []) == lines


def test_an_edit_of_a_calendar_is_told_of_the_users_whose_slots_it_changes():
    users = [
        called("payroll", every="month", businessDay="last", calendar="office"),
        called("weekly", every="week", daysOfWeek=["mon"], calendar="office"),
    ]
    assert told([calendar(), *users], [calendar(closed=["2027-12-31"]), *users]) == {
        "payroll": ["00:00 on Fri 2027-12-31 is dropped", "00:00 on Thu 2027-12-30 is added"]
    }
    assert told([calendar(), *users], users)["weekly"][0].startswith("loses its Calendar office, so")


def test_a_calendar_or_a_group_whose_users_are_in_other_files_speaks_for_itself():
    new = [calendar(closed=["2027-12-24"]), annotated(group(), paused="freeze")]
    assert told([calendar(), group()], new) == {
        "Calendar office": ["closes 2027-12-24"],
        "ScheduleGroup db": ["pauses its members"],
    }


def test_a_calendar_that_neither_side_has_is_compared_by_its_name():
    assert of_fields({"calendar": "office"}, {"calendar": "ofice"}) == [
        "needs Calendar ofice, which is not in these files",
        "calendar: office becomes ofice",
    ]
    assert of_fields({}, {}, calendar="office") == []


def test_where_the_files_do_not_settle_the_slots_the_fields_are_compared():
    assert told(called(at="02:00", after=["b"]), called(after=["b"])) == {
        "a": ["at is removed; it was 02:00"]
    }
    assert "at is added: 02:00" in told(schedule(fromCronJob={}), NIGHTLY)["a"]
    assert of_fields({}, {"replacesCronJob": "b"}) == ["replacesCronJob is added: b"]
    assert of_fields({"replacesCronJob": "b"}, {}) == []


def test_a_suspended_object_is_told_only_what_a_manual_run_would_do_differently():
    old, new = (called(at=at, suspend=True, timeout=limit) for at, limit in (("1:00", "1h"), ("2:00", "2h")))
    assert told(old, new) == {"a": ["timeout: 1h becomes 2h"]}
    assert told(new, NIGHTLY)["a"][0] == f"starts to run: daily at 02:00, beginning with {TONIGHT}"


def test_a_follower_is_told_of_what_happens_to_its_upstream():
    followers = [called("b", after=["a"]), called("c", after=["b"]), called("d", at="03:00", after=["a"])]
    lost = told([NIGHTLY, *followers], followers)
    assert lost["b"] == [f"loses its upstream a, {ALL_DROPPED}"]
    assert lost["c"] == [f"waits for its upstream b, which does not run, {ALL_DROPPED}"]
    assert told([NIGHTLY, *followers], [called(every="hour"), *followers])["c"][0] == "1 a day becomes 24"
    assert told([NIGHTLY, *followers], [called(at="04:00"), *followers])["d"] == [
        "needs the run of a from 23h before its slot, not from 1h before"
    ]
    assert told([NIGHTLY, followers[2]], [NIGHTLY, called("d", at="03:00")]) == {
        "d": ["loses its upstream a"]
    }


def test_rounds_follow_the_later_of_two_upstreams():
    rest = [NIGHTLY, called("c", after=["a", "b"])]
    assert "c" not in told([*rest, called("b", at="01:00")], [*rest, called("b", at="01:30")])
    added = told([*rest, called("b", at="01:00")], [*rest, called("b", at="02:30")])["c"][1]
    assert added.startswith("tonight's 02:30 (Tue 2027-03-02) is added")


def test_groups():
    limited, inside = group(maxActive=3, onFailure=HOOK), member(NIGHTLY)
    assert told([limited, NIGHTLY], [limited, inside]) == {
        "a": ["joins ScheduleGroup db, with its limit of 3 active and its onFailure"]
    }
    assert told([group(maxActive=3), inside], [inside]) == {
        "a": ["leaves ScheduleGroup db, with its limit of 3 active"]
    }
    assert told([group(maxActive=3), inside], [group(maxActive=1), inside]) == {
        "ScheduleGroup db": ["maxActive: 3 becomes 1"]
    }
    assert told([group(), inside], [annotated(group(), paused="freeze"), inside]) == {
        "a": [f"is paused by ScheduleGroup db, {ALL_DROPPED}"]
    }
    assert told([group(), NIGHTLY], [group(), inside]) == {}


def test_a_group_across_namespaces_goes_by_the_labels_of_the_namespaces_in_the_files():
    def wide(**notes):
        selecting = group(maxActive=2, namespaceSelector={"matchLabels": {"tier": "gold"}})
        return with_metadata(annotated(selecting, **notes), namespace="basalt")

    def namespace(tier):
        return {
            "apiVersion": "v1",
            "kind": "Namespace",
            "metadata": {"name": "default", "labels": {"tier": tier}},
        }

    inside = member(NIGHTLY)
    assert told([wide(), inside, namespace("iron")], [wide(), inside, namespace("gold")]) == {
        "a": ["joins ScheduleGroup basalt/db, with its limit of 2 active"]
    }
    assert told([wide(), inside, namespace("gold")], [wide(paused="freeze"), inside, namespace("gold")]) == {
        "a": [f"is paused by ScheduleGroup basalt/db, {ALL_DROPPED}"],
        "ScheduleGroup basalt/db": ["pauses its members"],
    }
    assert told([wide(paused="freeze"), NIGHTLY], [wide(paused="freeze"), inside])["a"] == [
        "may join ScheduleGroup basalt/db, with its limit of 2 active and its pause; "
        "that depends on a Namespace which is not in these files"
    ]
    (line,) = told(with_metadata(group(maxActive=2), namespace="basalt"), wide())["ScheduleGroup basalt/db"]
    assert line == 'namespaceSelector is added: {"matchLabels": {"tier": "gold"}}'


def test_every_cluster():
    exempt = annotated(NIGHTLY, every_cluster="true")
    assert told(NIGHTLY, exempt) == {"a": ["runs in every cluster of a fleet, standbys included"]}
    assert told(exempt, NIGHTLY) == {"a": ["no longer runs in a fleet's standby clusters"]}
    assert told(NIGHTLY, annotated(NIGHTLY, every_cluster="false")) == {}


def test_an_identity():
    old, new = (
        {"http": {"url": "http://a", "identity": {"serviceAccountName": name, "audience": "shop"}}}
        for name in ("reader", "admin")
    )
    assert of_fields(old, new) == ["http.identity.serviceAccountName: reader becomes admin"]


def test_a_follower_keeps_the_slot_for_which_its_stopped_upstream_has_already_run():
    follower = called("b", at="23:00", after=["a"])
    (line,) = told([NIGHTLY, follower], [called(at="02:00", suspend=True), follower])["b"]
    assert line.endswith("so tomorrow's 23:00 (Tue 2027-03-02) and all later slots are dropped")


def test_a_renamed_container_is_still_compared_field_by_field():
    assert of_fields({"jobTemplate": job()}, {"jobTemplate": job(name="other", image="app:2")}) == [
        "containers[other].image: app:1 becomes app:2",
        "containers[other].name: main becomes other",
    ]


def test_a_calendars_edit_reaches_rows_that_have_only_crons_of_their_own():
    digest = called(forEach=ROWS, calendar="office")
    assert told([calendar(), digest], [calendar(closed=["2027-12-24"]), digest]) == {
        "a": ["rows with a cron of their own can lose slots, from 00:00 on Fri 2027-12-24"]
    }


@pytest.mark.parametrize("url", ["redis://:{}@r", "sqs://key:a/{}@", "postgres://db/app?user=a&password={}"])
def test_no_password_is_shown(url):
    old, new = ({"parameters": {"url": url.format(each)}} for each in ("hunter2", "hunter3"))
    assert of_fields(old, new) == ["parameters.url has another password"]
    assert "hunter" not in str(of_fields({}, new))


def test_a_hand_over_is_compared_with_the_cron_job():
    served = [cron_job(handed_over=True), schedule(fromCronJob={})]
    assert told(cron_job(), served) == {"a": ["takes over the slots of CronJob a"]}
    assert told(served, cron_job()) == {"CronJob a": ["takes over the slots of Schedule a"]}
    assert told(cron_job(), schedule(at="02:00", jobTemplate=job(image="app:2"))) == {
        "a": ["takes over the slots of CronJob a", "containers[main].image: app:1 becomes app:2"]
    }
    assert told(cron_job(), [cron_job(), served[1]]) == {
        "a": ["is added, but leaves its slots to CronJob a, which is not suspended"]
    }
    hourly = [cron_job(handed_over=True, schedule="0 * * * *"), served[1]]
    assert {name: lines[0] for name, lines in told(served, hourly).items()} == {"a": "1 a day becomes 24"}
    assert told(served, served[1:]) == {"a": [f"loses its CronJob a, {ALL_DROPPED}"]}


@pytest.mark.parametrize("old", [[cron_job()], [cron_job(handed_over=True), schedule(fromCronJob={})], []])
def test_a_hand_over_with_no_schedule_is_both_told_and_a_fault(old):
    done = run_diff(old, cron_job(handed_over=True))
    assert "CronJob default/a\n  is handed over, with no Schedule" in done.stdout
    assert (done.exit_code, "so it never runs" in done.stderr) == (2, True)


def test_a_cron_job_that_no_schedule_serves_is_compared_too():
    assert told(cron_job(), cron_job(concurrencyPolicy="Forbid")) == {
        "CronJob a": ["concurrencyPolicy: Allow becomes Forbid"]
    }
    assert told(cron_job(), cron_job(schedule="$SCHEDULE")) == {
        "CronJob a": ["spec.schedule: 0 2 * * * becomes $SCHEDULE"]
    }
    assert told(cron_job(), cron_job(suspend=True)) == {"CronJob a": [f"is suspended, {ALL_DROPPED}"]}


def test_joining_a_herd():
    herd = [called(f"h{n}", cron="@daily") for n in range(11)]
    joins = "joins the 00:00 herd, in which 12 launch at once"
    assert told([*herd, NIGHTLY], [*herd, called(at="00:00")])["a"][-1] == joins
    assert joins in told(herd, [*herd, called(every="month")])["a"]
    assert joins not in told(herd, [*herd, called(at="00:00", spread="1h")])["a"]
    assert joins not in told([*herd, called(every="hour")], [*herd, called(at="00:00")])["a"]


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ({}, {"retry": {"attempts": 3}}, ['retry is added: {"attempts": 3}']),
        (
            {"retry": {"attempts": 3}},
            {"retry": {"attempts": 3, "delay": "5m"}},
            ["retry.delay: 1m becomes 5m"],
        ),
        ({"onFailure": HOOK}, {}, ['onFailure is removed; it was {"http": {"url": "http://pager"}}']),
        ({"parameters": {"a": "1"}}, {}, ["parameters.a is removed; it was 1"]),
        ({"forEach": ROWS}, {"forEach": ROWS | {"batch": 50}}, ["forEach.batch is added: 50"]),
        ({"forEach": ROWS}, {"forEach": ROWS | {"parallelism": 32}}, []),
        ({"forEach": ROWS}, {"forEach": ROWS, "spread": "10m"}, ["spread is added: 10m"]),
        (
            {"forEach": ROWS, "daysOfWeek": ["mon"]},
            {"forEach": ROWS, "daysOfWeek": ["mon"], "except": ["2027-03-03"]},
            ["rows with a cron of their own can lose slots, from 00:00 on Wed 2027-03-03"],
        ),
        (
            {"http": {"url": "http://a", "payload": {"n": 1, "gone": None}}},
            {"http": {"url": "http://a", "payload": {"n": True}}},
            ["http.payload.gone is removed; it was null", "http.payload.n: 1 becomes true"],
        ),
        (
            {"queue": {"name": "q", "url": "redis://:old@r"}},
            {"queue": {"name": "q", "url": "redis://:new@r", "options": {}, "awaitResult": False}},
            ["queue.url has another password"],
        ),
        (
            {"queue": {"driver": "bullmq", "name": "q", "url": "redis://r"}},
            {"queue": {"driver": "bullmq", "name": "q", "url": "redis://r"}, "timeout": "1h"},
            ["queue.awaitResult: false becomes true", "timeout is added: 1h"],
        ),
    ],
)
def test_other_fields_are_told_by_their_values(old, new, lines):
    assert of_fields(old, new) == lines


def variables(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        (job(env=variables(A="1", B="2")), job(env=variables(B="2", A="1")), []),
        (
            job(env=variables(A="1", B="$(A)")),
            job(env=variables(B="$(A)", A="1")),
            ["containers[main].env changes its order"],
        ),
        (job(), job(env=variables(A="1")), ['containers[main].env[A] is added: {"name": "A", "value": "1"}']),
        (job(spec={"backoffLimit": 0}), job(), ["jobTemplate.spec.backoffLimit: 0 becomes 6"]),
        (
            job(),
            job(imagePullPolicy="Always"),
            ["containers[main].imagePullPolicy: IfNotPresent becomes Always"],
        ),
        (job(), job(image="app"), ["containers[main].image: app:1 becomes app"]),
        (
            job({"automountServiceAccountToken": False}),
            job(),
            ["automountServiceAccountToken is removed; it was false"],
        ),
        (
            job(args=["a", "b"]),
            job(args=["b", "a"]),
            ["containers[main].args[0]: a becomes b", "containers[main].args[1]: b becomes a"],
        ),
        (
            job(args=["x" * 200 + " --dry-run"]),
            job(args=["x" * 200]),
            [f"containers[main].args[0]: ...{'x' * 20} --dry-run becomes ...{'x' * 20}"],
        ),
    ],
)
def test_job_templates_are_compared_as_kubernetes_reads_them(old, new, lines):
    assert of_fields({"jobTemplate": old}, {"jobTemplate": new}) == lines


def test_a_secret_or_a_config_map_that_a_run_reads_is_named_without_its_values():
    def fleet(url, unused, level):
        secret = {"kind": "Secret", "metadata": {"name": "s"}, "stringData": {"url": url, "unused": unused}}
        settings = {"kind": "ConfigMap", "metadata": {"name": "c"}, "data": {"LEVEL": level}}
        return [
            *({"apiVersion": "v1", **each} for each in (secret, settings)),
            schedule(at="02:00", http={"urlFrom": {"name": "s", "key": "url"}}),
            schedule("b", at="02:00", jobTemplate=job(envFrom=[{"configMapRef": {"name": "c"}}])),
        ]

    assert told(fleet("1", "1", "1"), fleet("1", "2", "1")) == {}
    assert told(fleet("1", "1", "1"), fleet("2", "2", "2")) == {
        "a": ["reads Secret s, in which url changes"],
        "b": ["reads ConfigMap c, in which LEVEL changes"],
    }
    assert told(fleet("1", "1", "1"), fleet("1", "1", "1")[1:]) == {"a": ["reads Secret s, which is removed"]}


def test_a_reconciler():
    def reconciler(**more):
        return schedule(kind="Reconciler", every="5m", find=ROWS, redispatch=HOOK, **more)

    assert told(reconciler(), reconciler(timeout="15m", maxPerRun=100)) == {}
    assert told(reconciler(), reconciler(batch=10)) == {"Reconciler a": ["batch is added: 10"]}


class LaterHttp(Http):
    keep_alive: PositiveDuration | None = None


class LaterSchedule(ScheduleSpec):
    http: LaterHttp | None = None
    lunar_phase: str | None = None


class LaterGroup(GroupSpec):
    weight: int = 1


class LaterCalendar(CalendarSpec):
    half_days: tuple[str, ...] = ()


def test_a_field_that_is_added_to_a_kind_later_is_reported_with_no_further_code(monkeypatch):
    for kind, model in (
        ("Schedule", LaterSchedule),
        ("ScheduleGroup", LaterGroup),
        ("Calendar", LaterCalendar),
    ):
        monkeypatch.setitem(kinds.SPECS, kind, model)
    old = member(schedule(at="02:00", calendar="office", http={"url": "http://a"}))
    new = member(
        schedule(
            at="02:00", calendar="office", lunarPhase="full", http={"url": "http://a", "keepAlive": "1m"}
        )
    )
    assert told([old, group(), calendar()], [new, group(weight=2), calendar(halfDays=["2027-12-24"])]) == {
        "a": ["http.keepAlive is added: 1m", "lunarPhase is added: full"],
        "ScheduleGroup db": ["weight: 1 becomes 2"],
        "Calendar office": ['halfDays: [] becomes ["2027-12-24"]'],
    }
