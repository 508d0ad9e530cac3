"""The short form of scripts/fault-run: three real replicas, and each kind of fault once."""

import pytest

from rig.faults import rows
from rig.faults.kinds import LANES
from rig.faults.related import most_at_once, too_early
from rig.faults.run import SLOTS_A_SECOND, plan, run
from rig.faults.tally import Tally


@pytest.mark.control_plane
@pytest.mark.timeout(900)
def test_every_slot_is_served_once_through_each_kind_of_fault(cluster, tmp_path):
    verdict = run(cluster, tmp_path, seed=1, lanes=plan(seed=1, faults=0), slots=90 * SLOTS_A_SECOND)
    print(verdict.summary)
    assert not verdict.problems, f"{verdict.summary}\nThe logs are in {tmp_path}"
    assert set(verdict.faults) == {kind for lane in LANES.values() for kind in lane}
    assert {"watch ended by 410", "watch ended by 500", "kopf exited"} <= set(verdict.effects)


def test_the_long_form_has_236_faults_and_one_long_outage():
    faults = [kind for lane in plan(seed=1, faults=200).values() for kind in lane]
    assert (len(faults), faults.count("api_away")) == (236, 1)


def test_the_count_notices_a_repeated_a_lost_and_a_surprise_slot():
    tally = Tally()
    tally.compare("backup", range(1, 4), [1, 1, 3, 9])
    assert (tally.repeated, tally.lost, len(tally.problems)) == (1, 1, 3)


def test_the_count_notices_a_row_that_is_lost_or_repeated_and_a_wrong_count_in_status():
    tally, changing = Tally(), [(1001, 60, "a"), (1001, 60, "a")]
    sent = [*((row, 60, str(row)) for row in rows.STEADY[1:]), *changing]
    status = {"recentRuns": [{"scheduledAt": "1970-01-01T00:01:00Z", "rows": {"sent": 60}}]}
    rows.count(tally, "digest", [60], sent, status)
    assert (tally.repeated, tally.lost, len(tally.problems)) == (1, 1, 3)


def test_the_count_notices_a_group_above_its_limit_and_a_follower_ahead_of_its_upstream():
    assert (most_at_once([(1, 3), (2, 5), (4, 6)]), most_at_once([(1, 5), (2, 6), (4, 7)])) == (2, 3)
    assert too_early([(20, 4, 5), (40, 7, 9)], upstream=[(20, 1, 3), (40, 6, 8)]) == [40]
