"""What PagerDuty and an Alertmanager show, by the bodies that they get. All on virtual time."""

import json
from types import SimpleNamespace

import pytest

from basalt.actions import bodies
from basalt.api.instant import instant
from basalt.core.identity import digest
from basalt.core.launch import Accepted
from rig.simulation.backends import Backends
from rig.simulation.by_hand import at, cluster, finish
from rig.simulation.simulation import HTTP, JOB, QUEUE, Simulation

PAGERDUTY = {"http": {"url": "http://pager", "keyFrom": {"name": "pager", "key": "day"}}}
NIGHT_SHIFT = {"http": {"url": "http://pager", "keyFrom": {"name": "pager", "key": "night"}}}
ALERTMANAGER = {"http": {"url": "http://alertmanager/api/v2/alerts"}}
DAILY = {"at": "01:00", "jobTemplate": JOB}
either_pager = pytest.mark.parametrize("hook", [PAGERDUTY, ALERTMANAGER], ids=["pagerduty", "alertmanager"])


class Receivers:
    """A URL in a Secret is taken to be Slack's."""

    def __init__(self):
        self.now = 0
        self.incidents = {}
        self.pages, self.chat = [], []

    def take(self, launch, world):
        self.world, http = world, launch.action.http
        chosen = http.hook_format(http.url or "https://hooks.slack.com/services/x")
        if launch.formats and chosen not in launch.formats:
            return
        body = json.loads(bodies.body_of(launch, http, chosen, http.key_from and http.key_from.key).data)
        if chosen == "pagerduty":
            key, summary = (body["routing_key"], body["dedup_key"]), body.get("payload", {}).get("summary")
            self._set(key, summary, float("inf") if summary else 0)
        elif chosen == "alertmanager":
            (alert,) = body
            self._set(str(alert["labels"]), alert["annotations"]["summary"], instant(alert["endsAt"]))
        else:
            self.chat.append(body["text"])

    def _set(self, key, summary, until):
        if until > self.world.now >= self.incidents.get(key, ("", 0))[1]:
            self.pages.append(summary)
        self.incidents[key] = summary, until

    @property
    def open(self):
        return {key: summary for key, (summary, until) in self.incidents.items() if until > self.world.now}

    @property
    def shown(self):
        return " ".join(self.open.values())


@pytest.fixture
def pager(monkeypatch):
    receivers, launch = Receivers(), Backends.launch

    async def deliver(self, launches):
        (receipt,) = await launch(self, launches)
        if isinstance(receipt, Accepted) and launches[0].origin in ("onFailure", "onError"):
            with monkeypatch.context() as patch:
                patch.setattr(bodies, "time", SimpleNamespace(time=lambda: self._world.now))
                receivers.take(launches[0], self._world)
        return [receipt]

    monkeypatch.setattr(Backends, "launch", deliver)
    return receivers


def failed(hook, **spec):
    """A Schedule whose run at 01:00 has just failed."""
    daily = at(cluster({**DAILY, "onFailure": hook, **spec}), "01:01:00")
    finish(daily, "Failed", then=5)
    return daily


def mend(subject):
    subject.run_now()
    subject.world.run(5)
    finish(subject, then=5)


def fleet(hook, *names, **spec):
    """A group whose members' runs at 01:00 are going."""
    group = cluster({"selector": {"matchLabels": {"tier": "a"}}, "onFailure": hook, **spec})
    members = [group.add(name, DAILY).label(tier="a") for name in names]
    return at(group, "01:01:00"), *members


def test_an_alert_comes_back_after_a_restart_of_either_side_and_costs_no_write(pager):
    daily = failed(ALERTMANAGER)
    writes = daily.writes
    daily.wait(3 * 3600)
    assert (len(pager.pages), daily.writes) == (1, writes)
    pager.incidents.clear()
    daily.crash()
    daily.wait(45)

    assert "JobFailed" in pager.shown


def test_a_replica_that_missed_the_recovery_is_told_again_for_a_while(pager):
    daily = failed(ALERTMANAGER)
    firing = dict(pager.incidents)
    mend(daily)
    pager.incidents = firing
    daily.crash()
    daily.wait(45)
    assert not pager.open

    calls = len(daily.wait(900).executions)
    assert len(daily.wait(7200).executions) == calls


@pytest.mark.parametrize("hook", [PAGERDUTY, {"http": HTTP}, {"http": {**HTTP, "format": "slack"}}])
def test_no_other_receiver_is_reminded(hook):
    daily = failed(hook)
    daily.wait(1800).crash()

    assert [each.origin for each in daily.wait(7200).executions] == ["schedule", "onFailure"]


def test_a_chat_whose_url_is_in_a_secret_gets_only_its_notices(pager):
    daily = failed({"http": {"urlFrom": {"name": "chat", "key": "url"}}})
    daily.wait(600).crash()
    mend(daily.wait(600))
    daily.wait(600)

    assert ["has recovered" in text for text in pager.chat] == [False, True]


@pytest.mark.parametrize("steps", range(10))
def test_an_incident_opens_and_resolves_wherever_the_leader_dies(pager, steps):
    daily = at(cluster({**DAILY, "onFailure": PAGERDUTY}), "01:01:00")
    daily.crash_after(steps)
    finish(daily, "Failed", then=60)
    assert pager.open
    daily.heal()
    daily.run_now()
    daily.wait(5).crash_after(steps)
    finish(daily, then=60)

    assert (len(pager.pages), pager.open) == (1, {})


def test_a_pager_that_was_down_for_days_is_brought_up_to_date(pager):
    weekly = at(cluster({"cron": "0 1 * * 1", "jobTemplate": JOB, "onFailure": PAGERDUTY}), "01:01:00")
    weekly.disturb("http", "refused", 26 * 3600)
    finish(weekly, "Failed", then=27 * 3600)

    assert "JobFailed" in pager.shown
    assert [each["count"] for each in weekly.status["recentProblems"] if each["reason"] == "HookFailed"] == [
        1
    ]


@either_pager
def test_a_missed_slot_pages_though_the_next_succeeds_at_once(pager, hook):
    minutely = Simulation({"every": "minute", "queue": QUEUE, "onFailure": hook})
    minutely.wait(10).outage(600)
    minutely.wait(620)

    assert (len(pager.pages), pager.open) == (1, {})


@either_pager
@pytest.mark.parametrize("policy", ["Allow", "Forbid"])
def test_cancelling_a_long_run_resolves_and_the_next_long_one_pages(pager, hook, policy):
    slow = cluster({"every": "10m", "jobTemplate": JOB, "warnAfter": "1m", "concurrencyPolicy": policy})
    slow.edit(onFailure=hook)
    assert at(slow, "00:35:00") and pager.open
    slow.annotate({"basalt/cancel": "all"})
    assert at(slow, "00:37:00") and not pager.open

    assert at(slow, "00:42:00") and "RunningLong" in pager.shown


def test_cancelling_a_long_run_leaves_the_incident_of_a_slot_that_has_failed(pager):
    daily = failed(PAGERDUTY, warnAfter="5m")
    daily.run_now()
    daily.wait(600).annotate({"basalt/cancel": "all"})
    daily.wait(7200)

    assert daily.status["recentRuns"][0]["outcome"] == "Cancelled"
    assert pager.open


def test_a_queue_that_is_read_again_resolves_before_the_next_slot(pager):
    daily = Simulation({"at": "01:00", "queue": QUEUE, "onFailure": PAGERDUTY})
    daily.world.queues.workers_are_up = False
    assert at(daily, "02:00:00") and "NotConsumed" in pager.shown
    daily.world.queues.start_workers()

    assert daily.wait(120) and not pager.open


def test_an_unknown_run_needs_a_person_until_another_succeeds(pager):
    daily = Simulation({"at": "01:00", "http": HTTP, "onFailure": PAGERDUTY})
    daily.world.call_time = 30
    at(daily, "01:00:10").crash()
    daily.world.call_time = 0
    assert daily.wait(3 * 3600).status["recentRuns"][0]["outcome"] == "Unknown"
    assert pager.open
    daily.run_now()

    assert daily.wait(10) and not pager.open


def test_slots_that_cannot_be_confirmed_are_no_recovery(pager):
    hourly = Simulation({"every": "hour", "queue": QUEUE, "onFailure": PAGERDUTY})
    hourly.wait(60).disturb("queue", "dropped", 3 * 3600)
    at(hourly, "03:00:30")

    assert len(pager.pages) == len(pager.open) == 1


def test_a_reconcilers_incident_lasts_until_a_sweep_succeeds(pager):
    spec = {"every": "minute", "find": {"http": HTTP}, "redispatch": {"queue": QUEUE}}
    reconciler = Simulation({**spec, "onError": ALERTMANAGER})
    reconciler.disturb("queue", "refused", 1800)
    assert reconciler.wait(1790) and "ItemFailed" in pager.shown

    assert reconciler.wait(90) and (len(pager.pages), pager.open) == (1, {})


def test_an_object_that_flaps_pages_a_few_times_and_is_never_quiet_while_it_fails(pager):
    minutely = Simulation({"every": "minute", "jobTemplate": JOB, "onFailure": PAGERDUTY}).wait(30)
    for fails in [True, False] * 10:
        minutely.world.job_fails = fails
        minutely.wait(60)
        assert pager.open or not fails
    assert len(pager.pages) == 3
    assert minutely.wait(600) and not pager.open
    minutely.world.job_fails = True

    assert minutely.wait(60) and pager.open


@either_pager
def test_an_incident_follows_its_hook(pager, hook):
    daily = failed(None)
    daily.edit(onFailure=hook)
    assert daily.wait(5) and "JobFailed" in pager.shown
    daily.edit(onFailure={"http": {**hook["http"], "attempts": 5}})
    assert daily.wait(5) and len(pager.pages) == 1
    daily.edit(onFailure=NIGHT_SHIFT)
    assert daily.wait(5) and [key for key, _ in pager.open] == ["night"]
    daily.edit(onFailure=None)

    assert daily.wait(5) and not pager.open


def test_a_hook_that_is_edited_while_no_leader_runs_gets_the_incident(pager):
    daily = failed(ALERTMANAGER)
    daily.outage(60)
    daily.edit(onFailure=NIGHT_SHIFT)

    assert daily.wait(1000) and [key for key, _ in pager.open] == ["night"]


def test_a_hook_that_cannot_be_read_resolves_nothing(pager):
    daily = failed(ALERTMANAGER)
    daily.edit(onFailure={"http": {}})

    assert daily.wait(3600) and pager.open


@pytest.mark.parametrize("outage", [5, 400, 7200])
def test_a_deletion_reaches_pagerduty_within_30_seconds_of_its_return(pager, outage):
    daily = failed(PAGERDUTY)
    daily.disturb("http", "refused", outage)
    daily.delete()
    daily.wait(outage - 1)
    assert pager.open
    daily.wait(32)

    assert not pager.open


def test_an_incident_that_an_edit_strands_in_pagerduty_is_reported(pager):
    daily = failed(PAGERDUTY)
    daily.disturb("http", "refused", 60)
    daily.edit(onFailure=None)

    assert "by hand" in daily.wait(60).status["recentProblems"][0]["message"]


@either_pager
def test_each_member_that_fails_later_pages_and_resolves_on_its_own(pager, hook):
    group, first, second = fleet(hook, "first", "second")
    finish(first, "Failed", then=120)
    finish(second, "Failed", then=300)
    group.crash()
    assert group.wait(60) and len(pager.pages) == len(pager.open) == 2
    mend(first)
    assert "first" not in pager.shown and "second" in pager.shown
    mend(second)

    assert (len(pager.pages), pager.open) == (2, {})


def test_members_that_fail_together_page_once_and_a_relapse_pages_again(pager):
    group, first, second = fleet(ALERTMANAGER, "first", "second")
    finish(first, "Failed")
    finish(second, "Failed", then=15)
    assert len(pager.pages) == 1
    mend(first)
    assert group.wait(300) and "first" not in pager.shown and "second" in pager.shown
    first.run_now()
    group.wait(5)
    finish(first, "Failed", then=15)

    assert len(pager.pages) == len(pager.open) == 2


@pytest.mark.parametrize("failover", [False, True])
def test_a_member_that_failed_again_and_again_resolves_when_it_recovers(pager, failover):
    group = Simulation({"selector": {}, "onFailure": PAGERDUTY})
    group.add("member", {"every": "minute", "jobTemplate": JOB})
    group.world.job_fails = True
    at(group, "00:04:30").world.job_fails = False
    assert at(group, "00:05:10") and not pager.open
    if failover:
        group.crash()

    assert group.wait(7200) and len(pager.pages) == 1


@pytest.mark.parametrize("unseen", [False, True])
@pytest.mark.parametrize("leave", [lambda member: member.delete(), lambda member: member.label(tier="b")])
def test_a_member_that_goes_takes_its_incident_along(pager, leave, unseen):
    group, first, second = fleet(PAGERDUTY, "first", "second")
    finish(first, "Failed", then=400)
    finish(second, "Failed", then=15)
    if unseen:
        group.outage(30)
    leave(first)

    assert group.wait(60) and "first" not in pager.shown and "second" in pager.shown


def test_a_member_that_recovers_while_the_groups_hook_cannot_be_read_resolves(pager):
    group, member = fleet(PAGERDUTY, "member")
    finish(member, "Failed", then=15)
    group.edit(onFailure={"http": {}})
    mend(member)
    group.edit(onFailure=PAGERDUTY)

    assert group.wait(15) and (len(pager.pages), pager.open) == (1, {})


def test_a_member_that_is_failing_when_it_joins_pages(pager):
    group, member = fleet(PAGERDUTY, "member")
    finish(member.label(tier="b"), "Failed", then=600)
    member.label(tier="a")

    assert group.wait(15) and "member" in pager.shown


def test_members_past_the_bound_on_status_share_an_incident(pager, monkeypatch):
    monkeypatch.setattr("basalt.core.groups.pages.MAX_MEMBERS", 1)
    group, first, second = fleet(PAGERDUTY, "first", "second")
    finish(first, "Failed")
    finish(second, "Failed", then=15)
    mend(first)
    assert group.wait(600) and len(pager.pages) == len(pager.open) == 1
    mend(second)

    assert not pager.open


def as_stored_earlier(subject, **ledger):
    """Status as it was before it had `incidents`."""
    status = json.loads(json.dumps(subject.status))
    del status["ledger"]["incidents"]
    status["ledger"] |= {"writer": "earlier", **ledger}
    subject.world.store("objects", subject.body, status=status)


@either_pager
@pytest.mark.parametrize("of_a_group", [False, True])
def test_an_incident_that_an_earlier_release_opened_is_kept_and_resolves(pager, hook, of_a_group):
    if of_a_group:
        owner, member = fleet(hook, "member")
        finish(member, "Failed", then=15)
    else:
        owner = member = failed(hook)
    owner.outage(30)
    as_stored_earlier(owner)
    labels = {"alertname": "BasaltNotice", "kind": str(owner.kind), "namespace": "ns", "name": "x"}
    key = str({**labels, "severity": "critical"})
    if hook is PAGERDUTY:
        key = "day", f"basalt-{digest(owner.body['metadata']['uid'], size=16)}"
    pager.incidents, pager.pages = (
        {key: ("JobFailed", owner.world.now + 600 if hook is ALERTMANAGER else 1e10)},
        [],
    )
    assert owner.wait(3600) and (list(pager.open), pager.pages) == ([key], [])
    mend(member)

    assert not pager.open


def test_a_recovery_that_an_earlier_release_had_yet_to_send_resolves(pager):
    daily = failed(PAGERDUTY)
    opened = dict(pager.incidents)
    mend(daily)
    daily.outage(30)
    pager.incidents = opened
    notice = {"hook": "onFailure", "trigger": "manual", "scheduledAt": daily.slots[0], "recovered": True}
    as_stored_earlier(daily, outbox=[{**notice, "sequence": daily.status["ledger"]["sequence"]}])

    assert daily.wait(60) and not pager.open


def held_up(**waiter):
    """A member's run hangs from 01:00, and another's waits behind it from 01:10."""
    group, holder = fleet(PAGERDUTY, "holder", maxActive=1)
    return group, holder, group.add("waiter", {**DAILY, "at": "01:10", **waiter}).label(tier="a")


@pytest.mark.parametrize("crash_at", ["01:30:00", "01:59:58", "02:00:01", "02:00:11", "02:30:00"])
def test_a_wait_in_a_group_that_stands_still_is_told_once_and_names_the_holder(pager, crash_at):
    group, holder, waiter = held_up(onFailure=NIGHT_SHIFT)
    at(group, crash_at).crash()
    assert bool(pager.pages) == (crash_at > "02")
    at(group, "05:00:00")
    assert sorted(key for key, _ in pager.open) == ["day", "night"]
    assert all("held up by holder" in summary for summary in pager.open.values())
    assert len(group.executions) == len(waiter.executions) == 1
    finish(holder, then=10)

    assert not pager.open


def test_a_wait_that_is_cancelled_resolves(pager):
    group, _, waiter = held_up()
    assert at(group, "02:01:00") and "waiter" in pager.shown
    waiter.annotate({"basalt/cancel": "all"})

    assert group.wait(5) and not pager.open


def test_a_wait_that_a_pause_ends_resolves(pager):
    group, holder, waiter = held_up()
    at(group, "02:01:00")
    waiter.annotate({"basalt/paused": "later"})
    finish(holder, then=5)

    assert (len(pager.pages), pager.open) == (1, {})


def test_a_run_that_cannot_start_after_such_a_wait_is_told_as_overdue(pager):
    group, holder, _ = held_up()
    at(group, "02:01:00").world.obstacle = "Unschedulable"
    finish(holder, then=1000)

    assert "Overdue" in pager.shown and "holder" not in pager.shown


def test_a_long_wait_in_a_line_that_moves_is_not_told(pager):
    group = Simulation({"selector": {}, "maxActive": 1, "onFailure": PAGERDUTY})
    group.world.job_time = 50 * 60
    members = [group.add(f"m{number}", DAILY) for number in range(5)]
    at(group, "03:10:00").crash()
    at(group, "06:00:00")

    assert all(member.slots for member in members)
    assert not pager.pages
