"""The number of requests in flight, against a server that works on a fixed number of requests at once."""

import pytest

from basalt.runtime.status.window import REMEMBERED, TOLERANCE, Window

FEWEST, MOST = 4, 32


def settle(window, cores, service=0.02, now=0.0):
    for _ in range(200):
        window.note(now, now := now + service * max(window.size / cores, 1))
    return window.size


@pytest.mark.parametrize(("cores", "size"), [(0.5, FEWEST), (2, 2 * TOLERANCE), (64, MOST)])
def test_it_settles_where_requests_begin_to_queue(cores, size):
    window = Window(FEWEST, MOST)
    window.note(0, 0.02)
    assert abs(settle(window, cores) - size) <= 1


def test_a_server_that_has_become_slower_for_good_is_measured_afresh():
    window = Window(FEWEST, MOST)
    window.note(0, 0.002)
    assert settle(window, 64) == FEWEST
    assert settle(window, 64, now=REMEMBERED + 1) == MOST
