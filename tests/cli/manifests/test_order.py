"""`validate` checks `after` across the objects of a namespace."""

import re

import pytest

from rig.files import as_list, basalt, called, schedule

QUEUE = {"driver": "bullmq", "name": "q", "url": "redis://r"}
ELSEWHERE = {"metadata": {"name": "b", "namespace": "other"}}


@pytest.mark.parametrize(
    ("upstream", "words", "code"),
    [
        (called("b", at="1:00"), "0 faults, 2 valid", 0),
        (called("b", after=["a"]), "there is a cycle, a after b after a", 1),
        (called("b", after=["b"]), "there is a cycle, b after b", 1),
        (called("b", after=["c"]) | ELSEWHERE, "Schedule a: warning: after: the Schedule b is not in", 0),
        (schedule("b", at="1:00", queue=QUEUE), "give it queue.awaitResult\n1 fault, 1 valid", 1),
        (schedule("b", at="1:00", queue=QUEUE, concurrencyPolicy="Forbid"), "0 faults, 2 valid", 0),
    ],
)
def test_an_upstream_must_exist_end_with_its_work_and_not_follow_its_follower(upstream, words, code):
    done = basalt("validate", stdin=as_list([called("a", after=["b"]), upstream]))
    assert (words in done.stdout, done.exit_code) == (True, code)


@pytest.mark.parametrize("upstream", ["extract", "step"])
def test_a_clock_change_that_puts_a_follower_before_its_upstream_is_named_with_its_date(upstream):
    report = called("report", at="04:00", timeZone="Europe/Berlin", after=[upstream])
    done = basalt(
        "validate", stdin=as_list([called("extract", at="02:30"), called("step", after=["extract"]), report])
    )

    found = re.search(
        r"warning: after: from (\S+)T02:00:00Z a clock change .* waits for (\S+)T02:30:00Z", done.stdout
    )
    assert (found[1], done.exit_code) == (found[2], 0)
