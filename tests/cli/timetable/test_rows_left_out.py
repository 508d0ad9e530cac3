"""The offline commands read no rows, and say what they therefore cannot know."""

import json

import pytest

from rig.files import as_list, basalt, called, schedule

ROWS = {"postgres": {"urlFrom": {"name": "db", "key": "url"}, "query": "select id from accounts"}}
FROM = "--from=2027-01-01T00:00:00Z"


def test_next_has_the_schedules_own_slots_which_spread_does_not_delay():
    objects = [called("a", at="08:00", spread="1h", forEach=ROWS), called("b", forEach=ROWS)]
    found = json.loads(basalt("next", FROM, "--count=1", "-ojson", stdin=as_list(objects)).stdout)
    assert found == [
        {"name": "a", "forEach": True, "next": ["2027-01-01T08:00:00Z"]},
        {"name": "b", "forEach": True, "next": []},
    ]
    assert "when its rows say" in basalt("next", stdin=as_list(objects)).stdout


@pytest.mark.parametrize("command", ["next", "next --within=1d", "timeline", "due --at=now"])
def test_rows_with_times_of_their_own_are_said_to_be_left_out(command):
    done = basalt(*command.split(), stdin=as_list([called("digest", forEach=ROWS)]))
    assert done.exit_code == 0 and "Left out: any rows of digest" in done.stderr


def test_validate_warns_of_a_queue_that_keeps_every_rows_message_even_once_a_day():
    digest = schedule(at="08:00", forEach=ROWS, queue={"name": "q", "url": "redis://r"})
    assert "a message for each row and slot" in basalt("validate", stdin=as_list([digest])).stdout


def test_validate_refuses_to_follow_rows_that_have_only_crons_of_their_own():
    done = basalt("validate", stdin=as_list([called("digest", forEach=ROWS), called("b", after=["digest"])]))
    assert done.exit_code == 1 and "make no common round" in done.stdout
