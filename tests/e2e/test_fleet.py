"""A short form of scripts/hand-over-run."""

import pytest

from rig.fleet import play


@pytest.mark.long
@pytest.mark.stand_in_kubelet
@pytest.mark.timeout(600)
def test_a_fleet_is_handed_over_and_back_with_no_slot_lost_or_repeated(cluster, tmp_path):
    faults, made = play(cluster, tmp_path, size=6, switches=2, seed=3)

    assert not faults
    assert made["Schedule"] and made["CronJob"]
