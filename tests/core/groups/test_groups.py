"""A ScheduleGroup's limit and pause. All on virtual time."""

import itertools

import pytest

from basalt.api import names, selector
from basalt.api.selector import Selector
from basalt.runtime import controller
from rig.simulation.by_hand import at, cluster, finish, running
from rig.simulation.simulation import HTTP, JOB, QUEUE

AWAITED = {**QUEUE, "driver": "bullmq", "awaitResult": True}
SWEEP = {"find": {"http": {"url": "http://stuck"}}, "redispatch": {"queue": QUEUE}}


def limit(most, **labels):
    return {"selector": {"matchLabels": labels}, "maxActive": most}


def backups(most, members="abc", **spec):
    """The group is x. Its members are due at 01:00, 01:01 and so on."""
    group = cluster(limit(most, tier="backup"))
    return group, *(
        group.add(name, {"at": f"01:{minute:02}", "jobTemplate": JOB, **spec}).label(tier="backup")
        for minute, name in enumerate(members)
    )


def waits(subject):
    return [(run.get("reason"), run.get("message")) for run in subject.status["waiting"]]


def test_places_go_to_the_run_that_has_been_due_longest_and_status_says_who_waits():
    group, _, c, _, a = backups(2, "dcba")
    at(group, "01:30:00")

    assert running(group) == ["c", "d"]
    assert waits(a) == [("WaitingForGroup", "waiting for a place in ScheduleGroup x")]
    assert a.status["groups"] == ["x"]
    assert not a.status["recentProblems"], "waiting in turn is not overdue"
    counts = [group.status[key] for key in ("memberCount", "activeCount", "waitingCount")]
    assert (counts, group.status["waitingMembers"]) == ([4, 2, 2], ["b", "a"])
    finish(c, then=0.2)
    assert running(group) == ["b", "d"]


def test_a_group_that_selects_nothing_says_so_and_others_are_not_limited():
    group = cluster(limit(1, tier="backup"))
    for name in "ab":
        group.add(name, {"at": "01:00", "jobTemplate": JOB})

    assert running(at(group, "01:00:01")) == ["a", "b"]
    assert group.condition("Ready")["reason"] == "NoMembers"


@pytest.mark.parametrize(
    "leave",
    [
        lambda holder: holder.delete(),
        lambda holder: holder.annotate({names.CANCEL: "all/1"}),
        lambda holder: holder.world.delete("jobs", holder.status["active"][0]["jobName"]),
    ],
    ids=["deleted", "cancelled", "Job deleted"],
)
def test_a_holder_that_goes_leaks_no_place(leave):
    group, a, b, c = backups(1)
    at(group, "01:05:00")
    leave(a)

    group.wait(5)

    assert (len(b.executions), c.executions) == (1, [])


def test_an_object_that_joins_brings_its_active_run_along():
    group, _ = backups(1, "a")
    group.add("z", {"at": "00:30", "jobTemplate": JOB})
    at(group, "00:45:00").subjects["z"].label(tier="backup")

    assert running(at(group, "01:05:00")) == ["z"]


@pytest.mark.parametrize("stale", [(), ("jobs", "pods"), ("objects", "jobs", "pods")])
@pytest.mark.parametrize("manual", [False, True], ids=["slot", "manual"])
def test_a_new_leader_counts_a_holder_that_status_or_its_watches_do_not_show(stale, manual):
    group, a, _ = backups(1, "ab")
    at(group, "00:59:58" if not manual else "01:00:50")
    if manual:
        finish(a)
    else:
        group.jam_status(70)
    for resource in stale:
        group.standby.stale_until[resource] = group.world.elapsed + 90
    if manual:
        a.run_now()
    at(group, "01:00:57").crash()

    assert running(at(group, "01:03:00")) == ["a"]
    finish(a)
    assert running(group) == ["b"]


def test_an_unrecorded_job_holds_its_place_while_the_new_leaders_clock_is_behind_its_slot():
    group, a, b = backups(1, "ab")
    at(group, "00:59:58").jam_status(5)
    at(group, "01:00:02").crash()
    group.step_clock(-60)
    b.run_now()

    assert running(at(group, "00:59:50")) == ["a"]
    finish(a)
    assert running(group) == ["b"]
    at(group, "01:00:10")
    assert a.status["counters"]["succeeded"] == 1


@pytest.mark.parametrize("policy", ["Forbid", "Wait", "WaitLatest", "Replace"])
def test_no_run_overlaps_an_unrecorded_job_while_the_new_leaders_clock_is_behind_its_slot(policy):
    x = cluster({"at": "01:00", "jobTemplate": JOB, "concurrencyPolicy": policy})
    at(x, "00:59:58").jam_status(5)
    at(x, "01:00:02").crash()
    x.step_clock(-60)
    x.run_now()

    assert running(at(x, "00:59:50")) == ["x"]
    finish(x)
    assert [each.origin for each in x.executions] == ["schedule", "manual"]


@pytest.mark.parametrize("steps", range(12))
def test_awaited_messages_keep_the_limit_wherever_the_leader_dies(steps):
    group = cluster(limit(1))
    members = [group.add(name, {"at": "01:00", "queue": AWAITED}) for name in "abc"]
    group.world.job_time = 30
    at(group, "00:59:59").crash_after(steps)
    at(group, "01:05:00")

    starts = sorted(each.at for each in group.world.executions)
    assert [each.status["counters"]["succeeded"] for each in members] == [1, 1, 1]
    assert len(starts) == 3
    assert min(later - earlier for earlier, later in itertools.pairwise(starts)) >= 30


def test_calls_and_sweeps_take_places_and_a_message_that_is_not_awaited_takes_none():
    group, a = backups(1, "a")
    call, sweep, message = (
        group.add(name, {"at": "01:01", **action}).label(tier="backup")
        for name, action in (("call", {"http": HTTP}), ("sweep", SWEEP), ("message", {"queue": QUEUE}))
    )
    at(group, "01:05:00")

    assert (call.executions, sweep.executions, len(message.executions)) == ([], [], 1)
    assert group.status["waitingMembers"] == ["call", "reconciler:sweep"]
    finish(a, then=3)
    assert call.status["counters"]["succeeded"] == sweep.status["counters"]["succeeded"] == 1
    assert group.status["activeCount"] == 0


def test_a_prepared_launch_does_not_pass_the_limit():
    group, a = backups(1, "a")
    message = group.add("message", {"at": "01:01", "queue": AWAITED}).label(tier="backup")

    assert not at(group, "01:05:00").subjects["message"].executions
    finish(a)
    assert len(message.executions) == 1


def test_a_staged_job_does_not_pass_the_limit():
    group = cluster(limit(1))
    members = [group.add(name, {"at": "01:00", "jobTemplate": JOB, "stageAhead": "30s"}) for name in "abc"]
    assert len(at(group, "00:59:55").world.gated_pods) == 3

    for _ in members:
        (name,) = running(group.wait(20))
        finish(group.subjects[name])
    assert [each.status["counters"]["succeeded"] for each in members] == [1, 1, 1]


def test_a_member_whose_launches_are_refused_blocks_no_place():
    group, _ = backups(1, "b")
    typo = {"spec": {**JOB["spec"], "typo": 1}}
    group.add("a", {"at": "00:30", "jobTemplate": typo}).label(tier="backup")
    group.add("q", {"at": "00:30", "queue": AWAITED}).label(tier="backup")
    group.disturb("queue", "refused", 7200)
    at(group, "00:45:00").crash()

    assert running(at(group, "01:00:02")) == ["b"]


def test_a_member_on_which_the_rules_fail_does_not_stop_the_others(monkeypatch):
    group, _, _ = backups(1, "ab")
    decide = controller.decide
    monkeypatch.setattr(type(group.leader), "crashed", lambda *_: None)
    monkeypatch.setattr(
        controller,
        "decide",
        lambda *given: 1 / 0 if given[1].definition.owner.name == "a" else decide(*given),
    )
    group.crash()

    assert running(at(group, "01:01:02")) == ["b"]


def two_groups():
    """`both` needs the one place of x and the one place of y, and is due at 01:00."""
    x = cluster(limit(1, x="1"))
    x.add("y", limit(1, y="1"))
    return x, x.add("both", {"at": "01:00", "jobTemplate": JOB}).label(x="1", y="1")


@pytest.mark.parametrize("minutes", [2, 50])
def test_a_run_that_needs_two_groups_is_not_starved_by_members_that_keep_each_busy(minutes):
    x, both = two_groups()
    x.world.job_time = minutes * 60
    for name, start in (("x", "00:57"), ("y", "00:58")):
        spec = {"every": "minute", "notBefore": f"2027-03-01T{start}:00Z", "jobTemplate": JOB}
        x.add(f"only{name}", spec).label(**{name: "1"})

    at(x, "01:00:00").wait(3 * minutes * 60)
    assert len(both.executions) == 1


@pytest.mark.parametrize("hangs_at", ["00:30", "01:01"], ids=["before it", "after passing it"])
def test_a_run_that_needs_two_groups_does_not_block_one_for_ever_while_the_other_hangs(hangs_at):
    x, both = two_groups()
    first = x.add("first", {"at": "00:30", "jobTemplate": JOB}).label(x="1")
    x.add("hung", {"at": hangs_at, "jobTemplate": JOB}).label(y="1")
    later = x.add("later", {"cron": "5,30,31 1 * * *", "jobTemplate": JOB}).label(x="1")
    at(x, "01:02:00").world.job_time = 1
    finish(first)

    assert len(at(x, "01:31:05").subjects["later"].executions) == 3
    assert later.executions[-1].at - later.executions[-1].slot < 1
    assert not both.executions


def test_a_slot_that_supersedes_another_keeps_its_turn():
    group = cluster(limit(1))
    group.world.job_time = 50
    members = [group.add(name, {"every": "minute", "jobTemplate": JOB}) for name in "abcd"]
    at(group, "00:15:00")

    assert all(len(each.executions) >= 3 for each in members)
    problem = members[0].status["recentProblems"][0]
    assert problem["reason"] == "Superseded"
    assert "ScheduleGroup x" in problem["message"]


def test_a_backfill_goes_after_the_days_runs():
    group, a, b = backups(1, "ab")
    a.annotate({names.BACKFILL: "2027-02-01T00:00:00Z/2027-02-20T00:00:00Z/1"})
    at(group, "01:05:00")
    for holder in (a, a, b):
        finish(holder)

    assert [each.origin for each in group.world.executions] == [
        "backfill",
        "schedule",
        "schedule",
        "backfill",
    ]


def test_hooks_take_no_place():
    group, a, _ = backups(1, "ab", onFailure={"jobTemplate": JOB})
    group.edit(onFailure={"jobTemplate": JOB})
    at(group, "01:05:00")
    finish(a, "Failed", then=20)

    assert running(group) == ["b"]
    assert [each.origin for each in (*a.executions, *group.executions)] == [
        "schedule",
        "onFailure",
        "onFailure",
    ]


def test_a_lower_limit_stops_nothing_and_admits_nobody_until_there_is_room():
    group, a, b, _ = backups(2)
    at(group, "01:05:00").edit(maxActive=1)

    assert running(group.wait(5)) == ["a", "b"]
    finish(a)
    assert running(group) == ["b"]
    finish(b)
    assert running(group) == ["c"]


@pytest.mark.parametrize(
    "lift",
    [lambda x: x.delete(), lambda x: x.edit(maxActive=3), lambda x: x.edit(maxActive=None)],
    ids=["deleted", "raised", "removed"],
)
def test_waiting_runs_start_when_the_limit_goes(lift):
    group, *_ = backups(1)
    lift(at(group, "01:05:00"))

    assert running(group.wait(1)) == ["a", "b", "c"]


def test_a_run_is_first_judged_by_its_own_deadline_and_its_timeout_counts_from_the_launch():
    group, _, b, _ = backups(1, timeout="10m")
    b.edit(startingDeadline="5m")
    at(group, "01:19:00")

    assert b.status["recentRuns"][0]["reason"] == "DeadlinePassed"
    assert running(group) == ["c"]


def test_a_groups_pause_holds_its_members_and_lifting_it_leaves_their_own_alone():
    group, a, b = backups(5, "ab")
    b.annotate({names.PAUSED: "mine"})
    group.annotate({names.PAUSED: "freeze"})
    at(group, "02:00:00")
    assert a.condition("Ready")["message"] == "paused: by ScheduleGroup x: freeze"

    group.annotate({names.PAUSED: None})
    assert running(at(group, "02:00:00", day=2)) == ["a"]
    assert (a.slots, a.status["counters"]["missed"]) == (["2027-03-02T01:00:00Z"], 0)
    assert b.condition("Ready")["message"] == "paused: mine"


def test_a_groups_pause_can_end_by_itself():
    group, *_ = backups(5)
    group.annotate({names.PAUSED: "freeze", names.PAUSED_UNTIL: "2027-03-01T01:00:30Z"})

    assert running(at(group, "01:05:00")) == ["b", "c"]
    assert not group.status["suspended"]


def test_a_member_is_stalled_while_another_shard_keeps_its_groups_limit():
    group, a = backups(1, "a")
    group.leader.controller.cache.groups.serve("ns", shard_selector="team!=billing")
    group.label(team="billing")
    at(group, "01:05:00")
    assert (a.condition("Stalled")["reason"], a.executions) == ("GroupUnusable", [])

    group.label()
    assert running(group.wait(1)) == ["a"]
    assert a.condition("Stalled")["status"] == "False"


@pytest.mark.parametrize("ever_listed", [True, False])
def test_while_groups_cannot_be_watched_only_their_known_members_wait(ever_listed):
    group, a = backups(1, "a")
    group.add("z", {"at": "01:00", "jobTemplate": JOB})
    cache = group.wait(5).leader.controller.cache
    cache.hide_groups({None})
    if not ever_listed:
        cache.groups.remove("ns", group.body["metadata"]["uid"])

    assert running(at(group, "01:05:00")) == ["z"]
    assert a.condition("Stalled")["reason"] == "GroupUnusable"
    cache.hide_groups(set())
    assert running(group.wait(1)) == ["a", "z"]


def test_the_limit_holds_while_the_groups_hook_is_invalid():
    group, *_ = backups(1)
    group.edit(onFailure={})

    assert running(at(group, "01:05:00")) == ["a"]
    assert group.condition("Stalled")["reason"] == "InvalidDefinition"


@pytest.mark.parametrize(
    ("text", "expression", "selected"),
    [
        ("tier in (a, b)", {"operator": "In", "values": ["a", "b"]}, ["a", "b"]),
        ("tier notin (a)", {"operator": "NotIn", "values": ["a"]}, ["b", "", None]),
        ("tier!=a", {"operator": "NotIn", "values": ["a"]}, ["b", "", None]),
        (" tier == b , !other", {"operator": "In", "values": ["b"]}, ["b"]),
        ("tier=", {"operator": "In", "values": [""]}, [""]),
        ("tier", {"operator": "Exists"}, ["a", "b", ""]),
        ("!tier", {"operator": "DoesNotExist"}, [None]),
    ],
)
def test_selectors_mean_what_they_mean_to_kubernetes(text, expression, selected):
    structured = Selector.model_validate({"matchExpressions": [{"key": "tier", **expression}]})
    for terms in (selector.parse(text), structured.terms):
        values = ("a", "b", "", None)
        assert [v for v in values if selector.selects(terms, {} if v is None else {"tier": v})] == selected
