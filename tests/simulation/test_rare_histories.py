"""Histories that only about one seed in a thousand reaches."""

import pytest

from rig.simulation import mix

RARE = {
    "a placed call is paused after a crash": ("deadlines", 616589),
    "a row's next slot ends the tries of a retry by hand": ("deadlines", 612464),
    "a try of rows is cancelled just before its replies": ("retries", 623442),
    "the leader changes while a Calendar is absent": ("calendars", 621991),
    "a CronJob is handed over and deleted in one outage": ("cron_jobs", 612940),
    "a deposed leader sends a slot that was skipped many runs ago": ("launches", 617344),
    "status never holds the until of a disaster": ("fleet", 614204),
    "status never holds the until of a planned switch": ("fleet", 616129),
    "a retry of the latest run waits through an outage": ("deadlines", 630939),
    "a call fails minutes after its leader has gone": ("teams", 630793),
    "a round goes out an instant before a self-pause": ("deadlines", 641089),
    "a round from a pause is mended after the resume": ("order", 643955),
    "a follower is resumed between its upstreams' runs by hand": ("order", 657772),
    "an earlier slot succeeds after a later one is Unknown": ("pods", 653232),
    "a pause ends while its object's deletion is unseen": ("launches", 660325),
    "Jobs turn up among the slots of another cluster": ("fleet", 673754),
    "a cluster is renamed while its last leader is frozen": ("deadlines", 671364),
    "only the oldest of an outage's slots went out": ("making_up", 681358),
    "an older round joins the unconfirmed rounds of an outage": ("order", 684971),
    "a pause holds rows whose replies were lost": ("deadlines", 681014),
    "a slot is waiting when a self-pause is lifted": ("deadlines", 699989),
    "another leader's Jobs end among slots that were missed together": ("launches", 700445),
    "one of two leaders launches a slot that the other skips": ("launches", 703269),
    "a pause is prolonged while the watch is behind": ("launches", 708894),
    "a Job is replaced before its Pod is in view": ("pods", 718482),
    "an unrecorded message follows a waiting one, and then a suspension": ("launches", 719445),
    "the Pods of cancelled rows are slow to stop in a group": ("deadlines", 723589),
    "the same skip is written twice": ("making_up", 724133),
    "a cancel hangs up on replies that are on the wire": ("retries", 724667),
}


@pytest.mark.parametrize(("family", "seed"), RARE.values(), ids=RARE)
def test_the_promises_hold_when(family, seed):
    assert mix.failure_of(mix.generate(family, seed, 30)) is None
