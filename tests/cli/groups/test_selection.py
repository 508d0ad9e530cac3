"""What the commands make of a group across namespaces, with no cluster."""

import re

import pytest

from basalt.api.names import PAUSED, PAUSED_UNTIL
from basalt.cli.groups import line, members
from basalt.cli.groups.selection import Selection
from rig.files import as_list, basalt, called, schedule

BY_LABEL = {"matchLabels": {"db": "shared"}}
CELERY = {"driver": "celery", "name": "q", "task": "t", "url": "redis://r"}


def placed(body, namespace, **parts):
    body["metadata"]["namespace"] = namespace
    return body | parts


def shared(namespaces, home="basalt", **parts):
    spec = {"selector": {}, "namespaceSelector": namespaces, "maxActive": 1}
    return placed(schedule("db", "ScheduleGroup", **spec), home, **parts)


def namespace(**labels):
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop", "labels": labels}}


@pytest.mark.parametrize(
    ("bodies", "status", "found"),
    [
        ([shared({})], {}, [("basalt/db", True)]),
        ([shared({"matchLabels": {"kubernetes.io/metadata.name": "lab"}})], {}, []),
        ([shared(BY_LABEL)], {}, [("basalt/db", False)]),
        ([shared(BY_LABEL), namespace(db="shared")], {}, [("basalt/db", True)]),
        ([shared(BY_LABEL), namespace(db="own")], {}, []),
        ([shared(BY_LABEL)], {"observedGeneration": 1, "groups": ["basalt/db"]}, [("basalt/db", True)]),
        ([shared({}, "lab")], {"observedGeneration": 1}, []),
        ([shared("all"), {"kind": "ScheduleGroup"}, {"kind": "Namespace", "metadata": 1}], {}, []),
    ],
    ids=[
        "all",
        "by name",
        "no labels",
        "labelled",
        "not labelled",
        "live",
        "live and misplaced",
        "malformed",
    ],
)
def test_which_groups_select_an_object(bodies, status, found):
    member = placed(schedule(), "shop", status=status)
    assert [(each.name, each.certain) for each in Selection(bodies).of(member)] == found


def test_validate_warns_of_a_member_in_another_namespace_that_the_limit_cannot_count():
    sender = placed(schedule(at="1:00", queue=CELERY), "shop")
    done = basalt("validate", stdin=as_list([shared({}), sender]))

    assert "maxActive of ScheduleGroup basalt/db cannot count its runs" in done.stdout
    assert "0 faults, 2 valid" in done.stdout


def test_validate_warns_when_not_all_such_groups_can_be_in_the_operators_namespace():
    done = basalt("validate", stdin=as_list([shared({}), shared({}, "shop")]))
    assert done.stdout.count("only a group in the operator's own namespace may have it") == 2


def test_a_holder_is_found_in_its_own_namespace():
    status = {"activeMembers": ["reconciler:shop/a", "b"], "waitingMembers": ["lab/c"]}
    assert line.holders_in([shared({}, status=status)]) == {
        ("shop", "reconciler:a"): ("lab/c",),
        ("basalt", "b"): ("lab/c",),
    }


def test_a_team_that_cannot_read_the_group_learns_of_its_pause_from_status():
    ready = {"type": "Ready", "status": "True", "reason": "Paused", "observedGeneration": 1}
    ready |= {"message": "paused: by ScheduleGroup basalt/db: migration"}
    ready |= {"lastTransitionTime": "2027-01-01T00:00:00Z"}
    member = placed(schedule(), "shop", status={"conditions": [ready]})

    assert members.as_argument(members.paused_by(member)) == "group:db -n basalt"


def test_a_pause_of_a_group_that_no_operator_serves_is_not_taken_to_hold():
    assert "no operator has taken the group up" in members.why_it_may_not_hold(shared({}))


@pytest.mark.parametrize(("label", "year"), [("shared", "2091"), ("own", "2090")])
def test_next_leaves_out_the_slots_of_a_freeze_in_a_selected_namespace(label, year):
    frozen = shared(BY_LABEL)
    frozen["metadata"]["annotations"] = {PAUSED: "migration", PAUSED_UNTIL: "2090-06-01T00:00:00Z"}
    member = placed(called(cron="0 0 1 1 *", notBefore="2089-12-01T00:00:00Z"), "shop")
    done = basalt("next", stdin=as_list([frozen, member, namespace(db=label)]))

    assert re.search(r"209\d-01-01", done.stdout)[0] == f"{year}-01-01"
