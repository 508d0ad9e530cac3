"""`validate` names the members that a group's limit cannot hold."""

import pytest

from rig.files import as_list, basalt, schedule

CELERY = {"driver": "celery", "name": "q", "task": "t", "url": "redis://r"}


@pytest.mark.parametrize(
    ("member", "metadata", "most", "warned"),
    [
        ({}, {}, 1, True),
        ({"concurrencyPolicy": "Forbid"}, {}, 1, False),
        ({}, {"labels": None}, 1, False),
        ({}, {"namespace": "other"}, 1, False),
        ({}, {}, None, False),
    ],
    ids=["not awaited", "awaited", "not selected", "another namespace", "no limit"],
)
def test_a_member_that_awaits_no_result_gets_a_warning(member, metadata, most, warned):
    group = schedule("g", "ScheduleGroup", selector={"matchLabels": {"tier": "a"}}, maxActive=most)
    sender = schedule(at="1:00", queue=CELERY, **member)
    sender["metadata"] |= {"labels": {"tier": "a"}, **metadata}
    done = basalt("validate", stdin=as_list([group, sender]))

    assert ("maxActive of ScheduleGroup g cannot count its runs" in done.stdout) is warned
    assert "0 faults, 2 valid" in done.stdout
