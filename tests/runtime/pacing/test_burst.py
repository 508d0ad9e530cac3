"""How long other work yields to launches."""

import pytest

from basalt.runtime.pacing.burst import Burst


def seconds_waited(lasts):
    now = 0
    burst = Burst(lambda: now <= lasts, patience=30, aftermath=0.5, clock=lambda: now)
    while burst:
        now += 1
    return now


@pytest.mark.parametrize(("lasts", "waited"), [(-1, 0), (0, 1), (10, 15), (25, 30), (1000, 30)])
def test_a_burst_is_waited_for_with_its_aftermath_but_never_past_the_patience(lasts, waited):
    assert seconds_waited(lasts) == waited
