"""`basalt next`: choosing objects, sorting by time, and fitting the terminal."""

import json

import pytest

from rig.files import as_list, basalt, called

TOMORROW = "2027-03-02T00:00:00Z"
FROM = "--from=2027-03-01T00:00:00Z"


def labelled(name, **labels):
    body = called(name, every="day")
    return {**body, "metadata": {"name": name, "labels": labels}}


@pytest.mark.parametrize(
    ("selector", "names"),
    [
        ("team=a", "x"),
        ("team!=a", "yz"),
        ("team", "xy"),
        ("!team", "z"),
        ("team in (a, b),tier==1", "y"),
        ("team notin (a,b)", "z"),
        ("team=c", ""),
        ("tier>0,tier<2", "y"),
        ("tier>1", ""),
    ],
)
def test_a_selector_picks_objects_in_files(selector, names):
    text = as_list([labelled("x", team="a"), labelled("y", team="b", tier="1"), labelled("z")])
    done = basalt("next", "-l", selector, "-ojson", stdin=text)
    assert [each["name"] for each in json.loads(done.stdout)] == list(names)


@pytest.mark.parametrize("selector", ["team in a", "team=a,", ",team", "team in (a", "!team=a", "tier>x"])
def test_a_bad_selector_is_refused(selector):
    done = basalt("next", "-l", selector, stdin=as_list([labelled("x")]))
    assert (done.exit_code, "no label selector" in done.stderr) == (2, True)


def test_within_lists_every_slot_of_that_time_in_order():
    text = as_list([called("a", every="30m"), called("b", at="0:45"), called("c", at="1:01")])
    rows = [line.split()[:2] for line in basalt("next", FROM, "--within=1h", stdin=text).stdout.splitlines()]
    assert [(name, slot[11:16]) for name, slot in rows[1:]] == [
        ("a", "00:30"),
        ("b", "00:45"),
        ("a", "01:00"),
    ]
    assert "Nothing has a slot" in basalt("next", FROM, "--within=1m", stdin=text).stderr


def test_within_refuses_a_flood_unless_it_is_told_a_count():
    text = as_list([called(every="1s")])
    assert "more than 100,000 slots" in basalt("next", "--within=2d", stdin=text).stderr
    assert basalt("next", "--within=2d", "--count=1", stdin=text).stdout.count("\n") == 2


@pytest.mark.parametrize("options", [[], ["--within=60d"]])
def test_the_table_fits_120_columns(options):
    fields = {
        "every": "month",
        "businessDay": -2,
        "timeZone": "America/Argentina/Buenos_Aires",
        "spread": "1h",
    }
    lines = basalt("next", *options, stdin=as_list([called("n" * 30, **fields)])).stdout.splitlines()
    assert len(lines) > 1 and max(map(len, lines)) <= 120
    assert options or "later" in "".join(lines)


def test_a_follower_is_shown_as_such_or_named_as_left_out():
    text = as_list([called("alone", after=["a", "b"]), called("timed", at="9:00", after=["a"])])
    _, alone, timed = basalt("next", "--count=1", stdin=text).stdout.splitlines()
    assert "when they succeed" in alone and alone.endswith("after a, b")
    assert timed.endswith("daily at 09:00, after a")
    for command in (["due", "--at=now"], ["timeline"], ["next", "--within=1h"]):
        assert "Left out: 1 object" in basalt(*command, stdin=text).stderr


@pytest.mark.parametrize(
    ("annotations", "is_paused", "first"),
    [
        ({"basalt/paused": "failover"}, True, []),
        ({"basalt/paused": "false"}, False, [TOMORROW]),
        ({"basalt/paused": "failover", "basalt/paused-until": "2027-02-28T00:00:00Z"}, False, [TOMORROW]),
        ({"basalt/paused": "failover", "basalt/paused-until": "soon"}, True, []),
        ({"basalt/paused-until": "2027-03-04T00:00:00Z"}, True, ["2027-03-04T00:00:00Z"]),
    ],
)
def test_a_pause_is_read_as_the_operator_reads_it(annotations, is_paused, first):
    body = called(every="day") | {"metadata": {"name": "a", "annotations": annotations}}
    (entry,) = json.loads(basalt("next", FROM, "-ojson", stdin=as_list([body])).stdout)
    assert (entry.get("suspended", False), entry["next"][:1]) == (is_paused, first)
