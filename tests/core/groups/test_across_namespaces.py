"""A ScheduleGroup with a namespaceSelector. All on virtual time, where the operator's own namespace is ns."""

import json

import pytest

from basalt.api import names
from basalt.api.instant import stamp
from basalt.api.names import Kind
from basalt.core.effects import Report
from basalt.core.state import Handover
from rig.simulation.by_hand import at, cluster, finish, running
from rig.simulation.fleet import MIDNIGHT, Region
from rig.simulation.rows import SOURCE
from rig.simulation.simulation import HTTP, JOB, QUEUE, Simulation
from rig.simulation.table import WorldWithTable

SHARED = {"db": "shared"}
BY_LABEL = {"matchLabels": SHARED}
CHAT = {"http": {"url": "http://chat", "format": "slack"}}


def by_name(*namespaces):
    return {
        "matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "In", "values": namespaces}]
    }


def platform(most=1, namespaces=BY_LABEL, **spec):
    """The group is x. It selects shop, billing and search, and not lab."""
    group = cluster(
        {"selector": {}, "namespaceSelector": namespaces, **spec} | ({"maxActive": most} if most else {})
    )
    group.world.namespaces |= {"shop": SHARED, "billing": SHARED, "search": SHARED, "lab": {}, "ns": {}}
    return group


def add(group, key, time="01:00", **spec):
    namespace, _, name = key.partition("/")
    action = {} if spec.keys() & {"http", "queue", "find"} else {"jobTemplate": JOB}
    return group.add(name, ({"at": time} if time else {}) | action | spec, namespace=namespace)


def heard_by(group):
    """The message of every notice that the group's status holds from now on."""
    notices, store = {}, group.store_status

    def store_status(status):
        notices.update({each["sequence"]: each["failure"]["message"] for each in status["ledger"]["outbox"]})
        return store(status)

    group.store_status = store_status
    return notices.values()


def says(subject):
    return subject.status["waiting"][0]["message"]


def conditions(subject):
    return {each["type"]: each for each in subject.status["conditions"]}


def order_of_starts(group):
    return [each.uid.split("-")[1] for each in group.world.executions]


def serve(group, **scope):
    for replica in group.world.watchers:
        replica.controller.cache.groups.serve("ns", **scope)
    group.edit(notices={"severity": "warning"})


# Who is a member.


@pytest.mark.parametrize("namespaces", [BY_LABEL, by_name("shop", "billing")], ids=["label", "name"])
def test_selected_namespaces_share_one_limit_and_others_are_left_alone(namespaces):
    group = platform(1, namespaces)
    a, b, c = add(group, "shop/a"), add(group, "billing/b", "01:01"), add(group, "lab/c")
    at(group, "01:05:00")

    assert running(group) == ["a", "c"]
    assert (b.status["groups"], c.status.get("groups")) == (["ns/x"], None)
    assert says(b) == "waiting for a place in ScheduleGroup ns/x (number 1 in line)"
    shown = [
        group.status[key] for key in ("memberCount", "activeMembers", "waitingMembers", "activeNamespaces")
    ]
    assert shown == [2, ["shop/a"], ["billing/b"], ["shop"]]
    assert conditions(group).keys() == {"Ready", "Stalled"}
    finish(a)
    assert running(group) == ["b", "c"]


def test_outside_the_operators_namespace_the_group_is_stalled_and_selects_nothing():
    group = platform(None)
    spec = {"selector": {}, "namespaceSelector": {}, "maxActive": 1}
    rogue = group.add("rogue", spec, {names.PAUSED: "mine now"}, namespace="lab")
    for key in ("shop/a", "billing/b", "lab/c"):
        add(group, key)

    assert running(at(group, "01:00:05")) == ["a", "b", "c"]
    assert rogue.condition("Stalled")["reason"] == "NotOperatorNamespace"
    assert (rogue.status["memberCount"], rogue.status["suspended"]) == (0, False)


def test_a_team_leaves_neither_by_relabelling_nor_by_a_group_of_the_same_name():
    group = platform()
    a, b = add(group, "shop/a"), add(group, "billing/b", "01:01")
    namesake = group.add("x", {"selector": {}, "maxActive": 50}, namespace="billing")
    b.label(db="own", **{"kubernetes.io/metadata.name": "lab"})

    assert running(at(group, "01:05:00")) == ["a"]
    assert b.status["groups"] == ["ns/x", "x"]
    assert (namesake.status["activeMembers"], namesake.status["waitingMembers"]) == ([], ["b"])
    finish(a)
    group.world.pod_stop_time = 20
    b.delete()
    group.wait(5)
    assert (group.status["activeCount"], namesake.status["activeCount"]) == (1, 1)


def test_members_of_one_name_in_two_namespaces_are_told_apart():
    group = platform(2, onFailure=CHAT)
    heard, members = heard_by(group), [add(group, "shop/backup"), add(group, "billing/backup")]
    at(group, "01:01:00")
    for member in members:
        finish(member, "Failed")
    group.wait(60)

    assert list(heard) == ["2 members did not succeed: billing/backup, shop/backup (JobFailed)"]


# Namespaces come, change and go.


def test_a_namespace_that_is_labelled_joins_with_the_runs_that_it_has():
    group = platform()
    add(group, "lab/a"), add(group, "shop/b", "01:10")
    at(group, "01:05:00").world.label_namespace("lab", SHARED)

    assert running(at(group, "01:15:00")) == ["a"]


@pytest.mark.parametrize("failover", ["none", "crash", "outage"])
def test_a_namespace_that_leaves_keeps_a_place_until_its_job_ends(failover):
    group = platform()
    a, _, _ = add(group, "shop/a"), add(group, "shop/b", "01:01"), add(group, "billing/c", "01:02")
    at(group, "01:05:00").world.label_namespace("shop", {})
    group.wait(10)
    {"none": lambda: None, "crash": group.crash, "outage": lambda: group.outage(60)}[failover]()

    assert running(group.wait(120)) == ["a", "b"]
    finish(a)
    assert running(group) == ["b", "c"]


def test_a_deleted_namespace_frees_its_places_once_its_pods_have_gone():
    group = platform()
    a, _ = add(group, "shop/a"), add(group, "billing/b", "01:01")
    at(group, "01:05:00").world.pod_stop_time = 20
    a.delete()
    del group.world.namespaces["shop"]
    group.world.label_namespace("lab", {})

    assert running(group.wait(10)) == ["a"]
    assert running(group.wait(15)) == ["b"]


def test_the_first_object_of_a_new_namespace_waits_for_its_labels_and_so_misses_no_freeze():
    group = platform(None)
    group.annotate({names.PAUSED: "migration"})
    group.wait(30).world.api_time = 3
    group.world.namespaces["new"] = SHARED
    late = add(group, "new/a", None, every="1s")
    group.wait(30)

    assert (late.executions, late.condition("Ready")["reason"]) == ([], "Paused")


# The line.


def test_namespaces_take_turns_however_many_members_one_has_waiting():
    group = platform()
    group.world.job_time = 600
    for number in range(6):
        add(group, f"shop/s{number}", f"00:{54 + number}")
    add(group, "billing/b0", "01:01"), add(group, "billing/b1", "01:01"), add(group, "search/c0", "01:02")
    foretold = [name.partition("/")[2] for name in at(group, "01:03:00").status["waitingMembers"]]

    assert foretold == ["b0", "c0", "s1", "b1", "s2", "s3", "s4", "s5"]
    assert order_of_starts(at(group, "02:30:00")) == ["s0", *foretold]


def test_namespaces_get_equal_shares_when_several_places_come_free_at_once():
    group = platform(2)
    group.world.job_time = 60
    for number in range(12):
        add(group, f"{('shop', 'billing', 'search')[number % 3]}/m{number % 3}x{number}")
    at(group, "01:00:10").edit(maxActive=4)
    starts = [name[:2] for name in order_of_starts(at(group, "01:10:00"))]

    assert len(starts) == 12
    assert all(len(set(starts[at : at + 6])) == 3 for at in range(7))


def test_groups_of_its_own_give_a_team_no_further_turns():
    group = platform()
    group.world.job_time = 600
    for number in range(4):
        add(group, f"shop/s{number}", f"00:{56 + number}").label(n=str(number))
        own = {"selector": {"matchLabels": {"n": str(number)}}, "maxActive": 1}
        group.add(f"g{number}", own, namespace="shop")
    add(group, "billing/b0", "01:01"), add(group, "billing/b1", "01:01")

    assert order_of_starts(at(group, "02:00:00")) == ["s0", "b0", "s1", "b1", "s2", "s3"]


def test_a_flood_of_slots_keeps_no_other_team_from_its_backfill():
    group = platform()
    group.world.job_time = 50
    for number in range(3):
        add(group, f"shop/s{number}", None, every="minute")
    b = add(group, "billing/b", "12:00")
    now = at(group, "00:05:00").world.now
    b.annotate({names.BACKFILL: f"{stamp(int(now) - 2 * 86400)}/{stamp(int(now))}/1"})
    group.wait(400)

    assert [each.origin for each in b.executions] == ["backfill"] * 2


def test_no_shared_place_is_kept_for_a_run_that_waits_in_its_teams_own_group():
    group = platform(2)
    group.add("own", {"selector": {}, "maxActive": 1}, namespace="shop")
    group.edit(selector={"matchLabels": {"in": "x"}})
    first, second = (add(group, f"billing/{name}").label(**{"in": "x"}) for name in "ab")
    add(group, "shop/passed", "01:01").label(**{"in": "x"})
    add(group, "shop/hung", "01:02")
    add(group, "search/c", "01:03").label(**{"in": "x"})
    add(group, "search/d", "01:03").label(**{"in": "x"})
    at(group, "01:05:00")
    finish(first), finish(second)

    assert running(group) == ["c", "d", "hung"]


def test_a_run_that_needs_two_shared_groups_is_not_starved_by_those_that_need_one():
    group = platform(1, by_name("shop", "search"))
    group.add("y", {"selector": {}, "namespaceSelector": by_name("billing", "search"), "maxActive": 1})
    group.world.job_time = 100
    for key in ("shop/a", "shop/b"):
        add(group, key, None, every="minute", concurrencyPolicy="WaitLatest")
    group.wait(90)
    for key in ("billing/c", "billing/d"):
        add(group, key, None, every="minute", concurrencyPolicy="WaitLatest")
    both = add(group, "search/both", "00:10")
    at(group, "00:20:00")

    assert len(both.executions) == 1


@pytest.mark.parametrize(("namespace", "believed"), [("lab", False), ("shop", True)])
def test_a_job_that_names_the_group_takes_a_place_only_in_a_selected_namespace(namespace, believed):
    group = platform()
    add(group, "lab/a")
    b = add(group, "billing/b", "01:10")
    (job,) = at(group, "01:05:00").world.stores["jobs"].values()
    forged = json.loads(json.dumps(job))
    forged["metadata"] |= {"namespace": namespace, "uid": "forged"}
    forged["spec"]["template"]["metadata"]["annotations"] = {names.GROUPS: "ns/x"}
    group.world.store("jobs", forged)
    at(group, "01:15:00")

    assert bool(b.executions) is not believed


def test_a_members_number_follows_the_line_and_costs_few_writes():
    group = platform()
    members = [add(group, f"shop/m{number:02}", f"01:{number:02}") for number in range(25)]
    at(group, "01:30:00")
    assert [says(members[n]).partition("(")[2] for n in (1, 20, 21)] == [
        "number 1 in line)",
        "number 20 in line)",
        "behind 20 or more in line)",
    ]

    writes = members[24].writes
    finish(members[0], then=30)
    assert ["number 1 " in says(members[2]), "number 20 " in says(members[21])] == [True, True]
    assert members[24].writes == writes


# Who is told what.


def test_only_the_groups_hook_learns_who_holds_a_place_in_another_namespace():
    group = platform(onFailure=CHAT)
    heard = heard_by(group)
    add(group, "shop/secret", warnAfter="100h")
    own = group.add("own", {"selector": {}, "maxActive": 5, "onFailure": CHAT}, namespace="billing")
    heard_by_the_team = heard_by(own)
    b = add(group, "billing/b", "01:01", finishWithin="30m", onFailure={"queue": QUEUE})
    add(group, "search/c", "01:01")
    at(group, "02:30:00")

    assert [each["reason"] for each in b.status["recentProblems"]] == ["WaitingForGroup", "Late"]
    assert b.status["recentProblems"][0]["message"].startswith("held up by runs in other namespaces: ")
    events = [each.message for each in group.told if isinstance(each, Report)]
    shown = json.dumps([b.status, own.status, list(heard_by_the_team), events])
    assert heard_by_the_team and not any(name in shown for name in ("secret", "shop", "search"))
    assert len(heard) == 2
    assert all(each.startswith("its places are held by shop/secret; ") for each in heard)


def test_the_hook_is_told_of_a_member_that_hangs_while_the_other_places_change_hands():
    group = platform(2, onFailure=CHAT)
    heard, hung = heard_by(group), add(group, "shop/hung", "00:01")
    at(group, "00:02:00").world.job_time = 30
    add(group, "billing/b", None, every="10m")

    assert not at(group, "01:00:00").status["ledger"].get("incident") and not heard
    at(group, "01:05:00")
    (notice,) = heard
    assert notice.startswith("shop/hung: run ") and "has held a place in ScheduleGroup ns/x since" in notice
    assert hung.status["active"], "it is not stopped"


def test_a_run_that_takes_as_long_as_ever_does_not_count_as_hanging():
    group = platform(2, onFailure=CHAT)
    group.world.job_time = 5000
    slow = add(group, "shop/slow", None, every="3h")
    at(group, "11:00:00")

    assert (slow.status["counters"]["succeeded"], slow.status["recentProblems"][0]["count"]) == (3, 1)


def test_the_many_failures_of_one_team_do_not_push_anothers_out_of_a_notice():
    group = platform(None, onFailure=CHAT)
    group.world.job_time, group.world.job_fails = 1, True
    heard = heard_by(group)
    for key in (*(f"billing/m{number}" for number in range(55)), "shop/z"):
        add(group, key)
    at(group, "01:01:00")

    assert ["shop/z" in each for each in heard] == [True]


def test_a_freeze_holds_every_selected_namespace_until_it_ends():
    group = platform(None)
    a, b, c = (add(group, key, None, every="10m") for key in ("shop/a", "billing/b", "lab/c"))
    group.wait(5).annotate({names.PAUSED: "migration", names.PAUSED_UNTIL: "2027-03-01T00:25:00Z"})
    at(group, "00:09:58").outage(20)

    assert (
        "by ScheduleGroup ns/x: migration"
        in at(group, "00:15:00").subjects["shop/a"].condition("Ready")["message"]
    )
    at(group, "00:35:00")
    assert [len(each.executions) for each in (a, b, c)] == [1, 1, 3]
    assert a.status["counters"]["missed"] == 0


# Failover, shards, and what the operator may see.


@pytest.mark.parametrize("action", [{}, {"queue": {**QUEUE, "driver": "bullmq", "awaitResult": True}}])
@pytest.mark.parametrize("seconds", [0.03, 0.08, 0.2, 30])
def test_the_limit_holds_through_a_failover(action, seconds):
    group = platform()
    for key in ("shop/a", "billing/b", "search/c"):
        add(group, key, **action)
    at(group, "01:00:00").wait(seconds).outage(10)

    assert len(group.wait(120).world.executions) == 1


@pytest.mark.parametrize("refused", [False, True], ids=["slow", "refused"])
def test_a_leader_that_has_yet_to_read_the_labels_resolves_no_incident(refused):
    group = platform(onFailure={"http": {"format": "pagerduty", "keyFrom": {"name": "pager", "key": "key"}}})
    a = add(group, "shop/a")
    at(group, "01:01:00")
    finish(a, "Failed", then=60)
    (incident,) = group.status["ledger"]["incidents"]
    group.world.refuses_namespaces, group.world.api_time = refused, 2
    group.outage(10)
    group.wait(900).world.refuses_namespaces = False

    assert group.wait(900).status["ledger"]["incidents"] == [incident]


def test_a_halted_namespace_keeps_its_places_stops_no_other_and_is_named():
    group = platform(2)
    a, _ = add(group, "shop/a"), add(group, "billing/b", "01:10")
    add(group, "search/c", "01:11")
    at(group, "01:05:00").standby.controller.halt(None, "shop")
    group.crash()

    assert running(at(group, "01:15:00")) == ["a", "b"]
    assert "not serving its members in shop" in group.condition("ReachesAll")["message"]
    finish(a)
    assert running(group) == ["b", "c"]
    group.leader.controller.resume(None, "shop", Handover(*[group.world.now] * 3))
    assert "ReachesAll" not in conditions(group.wait(5))


def test_a_member_whose_takeover_drags_on_stops_no_other_namespace():
    group = platform(2)
    add(group, "shop/a"), add(group, "billing/b", "01:10"), add(group, "search/c", "01:11")
    at(group, "01:05:00")
    calendars = group.standby.controller.cache.calendars
    calendars.on_unread = lambda: None
    group.world.store(
        "calendars", {"metadata": {"name": "c", "namespace": "shop", "generation": 1}, "spec": {}}
    )
    group.subjects["shop/a"].edit(calendar="c")
    group.wait(5).crash()

    assert running(at(group, "01:15:00")) == ["a", "b"]
    assert [each.state.resuming for each in group.leader.controller.cache.entries.values()].count(True) == 1


def test_without_the_permission_the_group_says_so_and_known_members_wait():
    group = platform()
    a, c = add(group, "shop/a"), add(group, "lab/c")
    group.wait(10).world.refuses_namespaces = True
    group.outage(10)

    assert running(at(group, "01:05:00")) == ["c"]
    assert group.condition("Stalled")["reason"] == "NamespacesUnreadable"
    assert "let it list namespaces" in group.condition("Stalled")["message"]
    assert (a.condition("Stalled")["reason"], c.condition("Stalled")["status"]) == ("GroupUnusable", "False")
    group.world.refuses_namespaces = False
    assert running(group.wait(10)) == ["a", "c"]
    assert group.condition("Stalled")["status"] == a.condition("Stalled")["status"] == "False"


@pytest.mark.parametrize("namespaces", [{}, by_name("shop", "billing")], ids=["all", "by name"])
def test_selecting_all_or_by_name_needs_no_permission(namespaces):
    group = platform(1, namespaces)
    group.world.refuses_namespaces = True
    add(group, "shop/a"), add(group, "billing/b")

    assert len(running(at(group, "01:05:00"))) == 1
    assert group.condition("Stalled")["status"] == "False"


def test_members_wait_while_the_groups_of_the_operators_namespace_cannot_be_watched():
    group = platform(5)
    a, _ = add(group, "shop/a"), add(group, "lab/c")
    group.wait(10).leader.controller.cache.hide_groups({"ns"})

    assert running(at(group, "01:05:00")) == ["c"]
    assert a.condition("Stalled")["reason"] == "GroupUnusable"


@pytest.mark.parametrize(
    ("namespaces", "gap"),
    [
        (BY_LABEL, "this release serves only ns, shop"),
        (by_name("shop", "billing"), "this release does not serve billing"),
        (by_name("shop"), None),
    ],
    ids=["by label", "one left out", "all served"],
)
def test_in_a_release_for_some_namespaces_it_holds_in_those_and_says_where_not(namespaces, gap):
    group = platform(1, namespaces)
    serve(group, namespaces=("ns", "shop"))
    add(group, "shop/a"), add(group, "shop/b")

    assert len(running(at(group, "01:05:00"))) == 1
    said = conditions(group).get("ReachesAll")
    assert (said["reason"], gap in said["message"]) == ("OutOfReach", True) if gap else said is None


def test_under_shards_the_group_says_that_other_shards_members_cannot_run():
    group = platform()
    serve(group, shard_selector="team!=billing")
    assert "members in other shards are Stalled" in group.wait(5).condition("ReachesAll")["message"]

    group.edit(selector={"matchExpressions": [{"key": "team", "operator": "NotIn", "values": ["billing"]}]})
    assert "ReachesAll" not in conditions(group.wait(5))


@pytest.mark.parametrize(("most", "stalled"), [(5, "True"), (None, "False")], ids=["limit", "freeze"])
def test_moving_to_another_shard_escapes_neither_the_limit_nor_the_freeze(most, stalled):
    group = platform(most)
    serve(group, shard_selector="team=billing")
    group.annotate({names.PAUSED: None if most else "migration"})
    a = add(group, "shop/a").label(team="billing")
    at(group, "01:05:00")

    assert (a.executions, a.condition("Stalled")["status"]) == ([], stalled)


# With the other features.


def test_a_reconciler_takes_its_turn_and_is_named_with_its_namespace():
    group = platform()
    a = add(group, "shop/a")
    sweep = add(group, "billing/r", "01:01", find={"http": HTTP}, redispatch={"queue": QUEUE})

    assert at(group, "01:05:00").status["waitingMembers"] == ["reconciler:billing/r"]
    assert (sweep.kind, sweep.executions) == (Kind.RECONCILER, [])
    finish(a, then=5)
    assert sweep.status["counters"]["succeeded"] == 1


def test_a_run_that_waits_for_a_retry_or_an_upstream_leaves_the_place_to_other_teams():
    group = platform()
    a = add(group, "shop/a", retry={"attempts": 2, "delay": "5m"})
    add(group, "shop/follower", None, after=["a"])
    b, c = add(group, "billing/b", "01:01"), add(group, "search/c", "01:02")
    at(group, "01:03:00")
    finish(a, "Failed", then=600)
    for member in (b, c, a):
        finish(member, then=2)

    assert order_of_starts(group) == ["a", "b", "c", "a", "follower"]


def test_the_hook_hears_of_a_member_that_pauses_itself_and_a_freezes_end_does_not_lift_that():
    group = platform(onFailure=CHAT)
    group.world.job_time, group.world.job_fails = 1, True
    heard, a = heard_by(group), add(group, "shop/a", None, every="10m", pauseAfterFailures=1)
    at(group, "00:15:00").annotate({names.PAUSED: "migration"})
    at(group, "00:25:00").annotate({names.PAUSED: None})
    at(group, "00:45:00")

    assert len(a.executions) == 1
    assert any(each.startswith("shop/a: ") and "pause" in each for each in heard)


def test_the_jobs_of_a_teams_rows_hold_one_place_until_the_last_has_ended():
    group = Simulation({"selector": {}, "namespaceSelector": {}, "maxActive": 1}, world=WorldWithTable)
    group.world.job_time = 300
    for number in range(3):
        group.world.table.put(number)
    rows = add(group, "shop/rows", forEach={**SOURCE, "parallelism": 2})
    b = add(group, "billing/b", "01:01")

    assert (at(group, "01:09:00").status["activeMembers"], b.executions) == (["shop/rows"], [])
    at(group, "01:11:00")
    assert (rows.status["counters"]["succeeded"], len(b.executions)) == (1, 1)


def test_in_a_standby_the_group_is_silent_and_its_limit_holds_from_the_switch_on():
    spec = {"selector": {}, "namespaceSelector": BY_LABEL, "maxActive": 1, "onFailure": CHAT}
    west = Region("west", spec, start=MIDNIGHT + 3 * 3600)
    west.world.namespaces, west.world.job_time = {"shop": SHARED, "billing": SHARED}, 10**7
    for key in ("shop/a", "billing/b"):
        add(west, key, None, cron="0 * * * *")

    assert (at(west, "02:59:00").world.executions, west.status["waitingCount"]) == ([], 0)
    assert (len(running(at(west, "03:05:00"))), west.status["waitingCount"]) == (1, 1)


def test_a_backlog_of_rows_goes_on_when_a_slot_comes_while_it_waits_for_a_place():
    group = Simulation({"selector": {}, "maxActive": 1}, world=WorldWithTable)
    group.world.job_time = 400
    group.world.table.put(0)
    rows = add(group, "ns/rows", None, cron="*/10 * * * *", catchUp="All", forEach=SOURCE)
    at(group, "00:05:00").outage(1800)

    assert at(group, "02:08:00").status["waitingCount"] == 0
    assert rows.status["counters"]["succeeded"] == 12
