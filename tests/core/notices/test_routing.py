"""`notices` and the cluster's name, by what receivers show. All on virtual time."""

import json

import pytest

from rig.simulation.by_hand import at
from rig.simulation.observed.record import Conduct
from rig.simulation.observed.script import FIND, HOOKS
from rig.simulation.observed.world import ObservedWorld
from rig.simulation.simulation import JOB, QUEUE, Simulation

MINUTELY = {"every": "minute", "jobTemplate": JOB}
DAILY = {"at": "01:00", "jobTemplate": JOB}
BILLING = {"severity": "warning", "runbook": "https://wiki.example/pay", "labels": {"team": "billing"}}
SEARCH = {"labels": {"team": "search"}}
IN_BILLING = {"severity": "warning", "team": "billing"}
IN_SEARCH = {"severity": "critical", "team": "search"}
any_hook = pytest.mark.parametrize("hook", ["message", "pagerduty", "alertmanager"])


def observed(spec, hook="message", cluster_name=None, **notices):
    spec = {**spec, "onError" if "find" in spec else "onFailure": HOOKS[hook], "notices": notices}
    return Simulation(spec, world=ObservedWorld, cluster_name=cluster_name)


def runs_go(subject, how):
    """One letter for each of the next runs: F fails, and any other succeeds."""
    subject.world.unusual[subject.name, "run"].extend({"fails": each == "F"} for each in how)
    return subject


def told(subject):
    """The ticks of the notices of failures, without a pager's reminders."""
    taken = (each for each in subject.world.record.deliveries if each.name == subject.name)
    return [each.tick for each in taken if "failure" in each.tick and (each.pages or not each.receiver)]


def routes(subject, receiver="alertmanager"):
    shown = subject.world.receivers[receiver].routes(subject.name, subject.world.now)
    identity = ("alertname", "kind", "namespace", "name", "incident")
    return [{name: value for name, value in each.items() if name not in identity} for each in shown]


def mend(subject):
    subject.run_now()
    subject.world.run(30)


@any_hook
def test_the_first_notice_is_for_the_third_failure_in_a_row_and_counts_all_three(hook):
    minutely = runs_go(observed(MINUTELY, hook, afterFailures=3), "FF.FFF")
    at(minutely, "00:04:30").crash()
    assert not told(at(minutely, "00:05:50"))
    assert minutely.condition("Ready")["reason"] == "Failing"
    (tick,) = told(at(minutely, "00:06:50"))

    assert (tick["scheduledAt"], tick["failure"]["count"]) == ("2027-03-01T00:06:00Z", 3)


def test_a_chat_hears_of_no_recovery_from_a_failure_that_it_was_not_told():
    chat = {"http": {"url": "http://chat", "format": "slack"}}
    minutely = Simulation({**MINUTELY, "onFailure": chat, "notices": {"afterFailures": 2}}).wait(30)
    for fails in (True, False):
        minutely.world.job_fails = fails
        minutely.wait(60)

    assert minutely.wait(7200).status["counters"]["failed"] == 1
    assert {each.origin for each in minutely.executions} == {"schedule"}


@any_hook
@pytest.mark.parametrize(("threshold", "slot"), [(1, "00:03"), (2, "00:03"), (4, "00:05")])
def test_overlap_skips_count_and_one_alone_is_never_told(hook, threshold, slot):
    slow = observed({**MINUTELY, "concurrencyPolicy": "Forbid"}, hook, afterFailures=threshold)
    slow.world.usual["x", "run"] = Conduct(takes=600)

    assert [each["scheduledAt"][11:16] for each in told(at(slow, "00:08:00"))] == [slot]


def test_a_skip_that_follows_a_failure_makes_two_in_a_row():
    slow = observed({**MINUTELY, "concurrencyPolicy": "Forbid"}, afterFailures=2)
    slow.world.unusual["x", "run"].extend([{"fails": True}, {"takes": 90}])

    assert [each["failure"]["reason"] for each in told(at(slow, "00:06:00"))] == ["Overlap"]


@any_hook
@pytest.mark.parametrize(("outage", "notices"), [(150, 0), (270, 1)])
def test_each_slot_that_an_outage_misses_counts(hook, outage, notices):
    minutely = observed({"every": "minute", "queue": QUEUE}, hook, afterFailures=3)
    minutely.wait(10).outage(outage)

    assert len(told(minutely.wait(600))) == notices


@any_hook
def test_a_run_that_takes_long_is_told_whatever_the_threshold(hook):
    daily = observed({**DAILY, "warnAfter": "5m"}, hook, afterFailures=5)
    daily.world.usual["x", "run"] = Conduct(takes=600)

    assert [each["failure"]["reason"] for each in told(at(daily, "01:06:00"))] == ["RunningLong"]


@any_hook
def test_a_reconciler_counts_its_sweeps_and_tells_of_an_items_job_at_once(hook):
    spec = {"every": "minute", **FIND, "redispatch": {"jobTemplate": JOB}}
    sweeps = runs_go(observed(spec, hook, afterFailures=2), "F.FF")
    assert not told(at(sweeps, "00:03:50")) and told(at(sweeps, "00:04:50"))
    items = observed(spec, hook, afterFailures=2)
    items.world.unusual["x", "item"].append({"fails": True})

    assert [each["failure"]["reason"] for each in told(at(items, "00:01:50"))] == ["JobFailed"]


def test_lowering_the_threshold_pages_and_raising_it_resolves_nothing():
    daily = at(runs_go(observed(DAILY, "alertmanager", afterFailures=2), "F"), "01:05:00")
    assert not routes(daily)
    for threshold in (1, 5):
        daily.edit(notices={"afterFailures": threshold})
        assert routes(daily.wait(1000))
    mend(daily)

    assert not routes(daily)


@any_hook
@pytest.mark.parametrize(("of_group", "of_member", "slot"), [(3, None, 3), (None, 2, 2), (1, 3, 1)])
def test_a_group_counts_for_each_member_and_by_default_goes_by_its_value(hook, of_group, of_member, slot):
    group = observed({"selector": {}}, hook, afterFailures=of_group)
    runs_go(group.add("member", {**MINUTELY, "notices": {"afterFailures": of_member}}), "FFF")
    assert not told(at(group, f"00:0{slot}:00"))
    (tick,) = told(at(group, f"00:0{slot}:50"))

    assert tick["failure"]["count"] == slot


@pytest.mark.parametrize("hook", ["message", "call"])
def test_every_notice_has_the_routing_and_a_run_has_none(hook):
    minutely = runs_go(observed({**MINUTELY, "onSuccess": HOOKS[hook]}, hook, "eu-west", **BILLING), "F")
    failure, success = at(minutely, "00:02:50").world.record.deliveries

    assert all(
        each.tick.items() >= {**BILLING, "clusterName": "eu-west"}.items() for each in (failure, success)
    )
    assert "CLUSTER_NAME" not in json.dumps(list(minutely.world.stores["jobs"].values()))


@pytest.fixture(params=["Schedule", "ScheduleGroup"])
def failing(request):
    """Makes an object whose incident is open, and gives it with the Schedule that has failed."""

    def make(hook="alertmanager", **notices):
        owner = observed(DAILY if request.param == "Schedule" else {"selector": {}}, hook, **notices)
        member = runs_go(owner if request.param == "Schedule" else owner.add("member", DAILY), "F")
        return at(owner, "01:02:00"), member

    return make


@pytest.mark.parametrize("meanwhile", [lambda _: None, lambda each: each.outage(20)], ids=["led", "unled"])
def test_an_open_alert_moves_with_an_edit_and_then_resolves(failing, meanwhile):
    owner, member = failing(**BILLING)
    assert routes(owner) == [IN_BILLING]
    for notices, route in ((SEARCH, IN_SEARCH), (None, {"severity": "critical"}), (BILLING, IN_BILLING)):
        meanwhile(owner)
        owner.edit(notices=notices)
        assert routes(owner.wait(30)) == [route]
    mend(member)
    assert not routes(owner)
    owner.wait(3700).edit(notices=SEARCH)

    assert not {"routing", "formerRoutings"} & owner.wait(5).status["ledger"].keys()


@pytest.mark.parametrize("steps", range(6))
def test_no_alert_is_left_behind_wherever_the_leader_dies(failing, steps):
    owner, _ = failing(**BILLING)
    owner.crash_after(steps)
    owner.edit(notices=SEARCH)
    owner.wait(1).edit(notices={"severity": "info"})

    assert routes(owner.wait(60)) == [{"severity": "info"}]


@pytest.mark.parametrize("hook", ["alertmanager", "pagerduty"])
@pytest.mark.parametrize("end", [lambda owner, member: mend(member), lambda owner, member: owner.delete()])
def test_an_incident_resolves_though_its_receiver_never_heard_of_an_edit(failing, hook, end):
    owner, member = failing(hook, **BILLING)
    owner.disturb("http", "refused", 3)
    owner.edit(notices=SEARCH)
    end(owner.wait(4), member)

    assert not routes(owner.wait(30), hook)


@pytest.mark.parametrize("hook", ["alertmanager", "pagerduty"])
def test_an_open_incident_takes_the_clusters_new_name_and_resolves(failing, hook):
    owner, member = failing(hook)
    for name in ("eu-west", "eu-north"):
        owner.rename_cluster(name)
        assert [each["cluster"] for each in routes(owner.wait(30), hook)] == [name]
    assert len(told(owner)) == (1 if hook == "pagerduty" else 3)
    mend(member)

    assert not routes(owner, hook)


def store_as_an_earlier_release(owner):
    status = json.loads(json.dumps(owner.status))
    del status["ledger"]["incidents"]
    status["ledger"]["writer"] = "earlier"
    owner.world.store("objects", owner.body, status=status)


def test_an_alert_from_before_the_upgrade_that_named_the_cluster_resolves(failing):
    owner, member = failing()
    owner.outage(6)
    store_as_an_earlier_release(owner)
    owner.world.receivers["alertmanager"].restart(0)  # It then gets the labels that such a release sent.
    assert routes(owner.wait(30)) == [{"severity": "critical"}]
    owner.rename_cluster("eu-west")
    store_as_an_earlier_release(owner)
    assert routes(owner.wait(30)) == [{"severity": "critical", "cluster": "eu-west"}]
    mend(member)

    assert not routes(owner)


@any_hook
def test_a_pause_after_failures_is_told_below_the_threshold(hook):
    minutely = runs_go(observed({**MINUTELY, "pauseAfterFailures": 2}, hook, afterFailures=5), "FF")

    assert [each["failure"]["reason"] for each in told(at(minutely, "00:05:00"))] == ["SelfPaused"]


def test_a_slot_counts_once_however_many_tries_it_has():
    spec = {"every": "10m", "jobTemplate": JOB, "retry": {"attempts": 3, "delay": "10s"}}
    retried = runs_go(observed(spec, afterFailures=2), "F" * 6)
    assert not told(at(retried, "00:20:40"))

    assert [each["failure"]["count"] for each in told(at(retried, "00:29:00"))] == [2]


def test_notices_that_cannot_be_read_move_no_alert(failing):
    owner, _ = failing(**BILLING)
    owner.edit(notices={"severity": "loud"})

    assert routes(owner.wait(3600)) == [IN_BILLING]
    assert owner.condition("Stalled")["status"] == "True"
