"""A backlog of launches whose only record is status. All on virtual time."""

import pytest

from rig.simulation.simulation import HTTP, QUEUE, Simulation

RABBITMQ = {"queue": {"driver": "amqp", "name": "work", "url": "amqp://rabbitmq"}}


def after_an_outage(action):
    simulation = Simulation({"every": "1s", "catchUp": "All", **action}).wait(5)
    simulation.world.deduplicates = False
    simulation.outage(200)
    return simulation


@pytest.mark.parametrize("action", [RABBITMQ, {"http": HTTP}])
def test_leaders_that_die_before_status_is_written_do_not_each_send_the_whole_backlog(action):
    simulation = after_an_outage(action)
    simulation.jam_status(250)
    simulation.wait(194)
    for _ in range(4):
        simulation.wait(14).crash()
    slots = simulation.wait(100).slots
    assert len(set(slots)) >= 350 and len(slots) - len(set(slots)) <= 4 * 30


def test_a_backlog_is_caught_up_in_order_even_if_status_is_never_written():
    simulation = after_an_outage(RABBITMQ)
    simulation.jam_status(1000)
    slots = simulation.wait(600).slots
    assert len(slots) >= 604 and slots == sorted(set(slots))


@pytest.mark.parametrize(("action", "jammed"), [(RABBITMQ, 0), ({"queue": QUEUE}, 1000)])
def test_a_backlog_is_not_slowed_while_status_or_a_mark_records_it(action, jammed):
    simulation = after_an_outage(action)
    simulation.jam_status(jammed)
    assert len(simulation.wait(220).slots) >= 224
