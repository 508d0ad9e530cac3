"""`pauseAfterFailures`, on virtual time."""

from types import SimpleNamespace

import pytest

from basalt.api import names
from basalt.api.status.summary import adapter
from basalt.core import definition
from basalt.runtime.metrics import object_series
from rig.simulation.by_hand import at, finish, running
from rig.simulation.notices import ALERTS, recording
from rig.simulation.observed import terminal
from rig.simulation.simulation import HTTP, JOB

HOURLY = {"every": "hour", "jobTemplate": JOB, "pauseAfterFailures": 2, "onFailure": ALERTS}
ALERTMANAGER = {"http": {"url": "http://alertmanager/api/v2/alerts"}}


def hourly(*endings, **fields):
    """A Schedule whose slots from 01:00 on have ended so, and its notices."""
    x, sent = recording({key: value for key, value in (HOURLY | fields).items() if value})
    x.world.job_time = 10**7
    for hour, ending in enumerate(endings, start=1):
        finish(at(x, f"{hour:02}:01:00"), ending, then=5)
    return x, sent


def halted(**fields):
    return hourly("Failed", "Failed", **fields)


def reasons(sent, name="x"):
    return [each.failure.reason for each in sent if each.owner.name == name]


def is_halted(x):
    signs = {
        "selfPaused" in x.status,
        x.condition("Ready")["reason"] == "SelfPaused",
        any(each["type"] == "SelfPaused" for each in x.status["conditions"]),
        x.status["suspended"],
        "nextRunTime" not in x.status,
    }
    (sign,) = signs
    return sign


def ask(x, key, value, ending=None):
    x.annotate({key: value})
    x.wait(10)
    if ending:
        finish(x, ending, which=-1, then=5)


def test_failed_slots_in_a_row_pause_it_and_later_slots_are_neither_run_nor_missed():
    x, sent = halted()
    assert is_halted(at(x, "09:00:30")) and len(x.slots) == 2 and x.status["counters"]["missed"] == 0
    assert reasons(sent).count("SelfPaused") == 1
    assert "after 2 failed slots in a row" in x.status["selfPaused"]["message"]
    assert "JobFailed" in x.condition("Ready")["message"]


def test_a_success_ends_the_row():
    x, _ = hourly("Failed", "Complete", "Failed")
    assert not is_halted(x) and x.status["consecutiveFailures"] == 1


def test_manual_runs_and_slots_that_do_not_run_neither_count_nor_end_the_row():
    x, _ = hourly("Failed")
    ask(x, names.RUN_NOW, "a", "Failed")
    ask(x, names.RUN_NOW, "b", "Complete")
    ask(x, names.SKIP, "2027-03-01T02:00:00Z")
    at(x, "02:30:00").outage(2 * 3600)
    assert at(x, "04:40:00").status["consecutiveFailures"] == 1 and x.status["counters"]["missed"] == 1
    finish(x, "Failed", then=5)
    assert is_halted(x)


def test_a_slot_counts_once_after_its_last_try():
    x, _ = hourly("Failed", retry={"attempts": 3, "delay": "1m"})
    finish(at(x, "01:10:00"), "Failed", then=5)
    assert "consecutiveFailures" not in x.status
    finish(at(x, "01:20:00"), "Failed", then=5)
    assert x.status["consecutiveFailures"] == 1 and not is_halted(x)


def test_the_next_run_in_the_queue_does_not_start():
    x, _ = hourly(pauseAfterFailures=1, concurrencyPolicy="Wait")
    finish(at(x, "03:30:00"), "Failed", then=60)
    assert is_halted(x) and len(x.slots) == 1 and len(x.status["waiting"]) == 2


def test_a_call_that_fails_by_being_replaced_is_not_followed_by_another():
    x, _ = hourly(pauseAfterFailures=1, concurrencyPolicy="Replace", jobTemplate=None, http=HTTP, every="10s")
    x.world.call_time = 25
    assert is_halted(x.wait(120)) and len(x.slots) == 1


@pytest.mark.parametrize("unrecorded", [False, True])
def test_a_last_failure_in_an_outage_pauses_it_before_it_catches_up(unrecorded):
    x, sent = hourly("Failed")
    at(x, "01:59:00").jam_status(120 if unrecorded else 0)
    at(x, "02:00:30").outage(2 * 3600)
    finish(x, "Failed")
    assert is_halted(at(x, "04:10:00")) and len(x.slots) == 2 and "SelfPaused" in reasons(sent)
    assert x.status["counters"]["missed"] + len(x.status["waiting"]) == 2


@pytest.mark.parametrize(
    "attempt",
    [
        lambda x: x.crash(),
        lambda x: x.outage(600),
        lambda x: x.edit(pauseAfterFailures=None),
        lambda x: x.edit(pauseAfterFailures=9, every="30m"),
        lambda x: x.annotate({names.RESUME: "a", names.PAUSED: "false"}, manager="git"),
        lambda x: x.annotate({names.PAUSED_UNTIL: "2027-03-01T02:30:00Z"}),
        lambda x: x.restore(with_status=True),
        lambda x: ask(x, names.RUN_NOW, "a", "Complete"),
        lambda x: ask(x, names.RETRY, "latest/a", "Failed"),
    ],
    ids=["crash", "outage", "removed", "edited", "from Git", "timed pause", "restore", "run", "failed retry"],
)
def test_nothing_else_lifts_it(attempt):
    x, sent = halted()
    attempt(x)
    assert is_halted(at(x, "05:00:30")) and len(x.slots) == 2 and reasons(sent).count("SelfPaused") == 1


def test_a_resume_lifts_it_once_and_the_count_starts_again():
    x, sent = halted()
    ask(at(x, "05:30:00"), names.RESUME, "a")
    assert not is_halted(x) and len(x.slots) == 2 and "consecutiveFailures" not in x.status
    finish(at(x, "06:01:00"), "Failed", then=5)
    assert not is_halted(x)
    finish(at(x, "07:01:00"), "Failed", then=5)
    x.crash()
    assert is_halted(x.wait(60)) and reasons(sent).count("SelfPaused") == 2


def test_no_slot_starts_until_status_shows_that_the_pause_is_lifted():
    x, _ = halted()
    at(x, "02:59:00").annotate({names.RETRY: "latest/a"})
    at(x, "02:59:50").jam_status(30)
    finish(x, "Complete")
    assert is_halted(at(x, "03:00:15")) and running(x) == []
    assert not is_halted(at(x, "03:00:30")) and running(x) == ["x"]


def test_each_pause_is_told_though_the_hour_is_quiet():
    x, sent = hourly(every="minute", pauseAfterFailures=1)
    for minute in range(1, 6):
        finish(at(x, f"00:{minute:02}:10"), "Failed", then=5)
        ask(x, names.RESUME, str(minute))
    assert reasons(sent) == ["JobFailed", *["SelfPaused"] * 5]


def test_the_pause_is_told_and_paged_below_after_failures():
    patient = {"notices": {"afterFailures": 10}}
    x, sent = hourly(pauseAfterFailures=1, **patient)
    x.add("team", {"selector": {}, "onFailure": ALERTS, **patient})
    finish(at(x, "01:01:00"), "Failed", then=60)
    assert reasons(sent) == reasons(sent, "team") == ["SelfPaused"]
    paged, _ = halted(onFailure=ALERTMANAGER, **patient)
    assert incident(paged) == "SelfPaused"


def test_a_successful_retry_lifts_it_but_not_a_persons_pause():
    x, _ = halted()
    x.annotate({names.PAUSED: "incident"})
    ask(x, names.RETRY, "latest/a", "Complete")
    assert "selfPaused" not in x.status and x.condition("Ready")["reason"] == "Paused"
    ask(x, names.PAUSED, None)
    assert not is_halted(at(x, "03:00:30")) and len(x.slots) == 3


def incident(x):
    (only,) = x.status["ledger"]["incidents"]
    return "resolved" if "resolvedAt" in only else only["failure"]["reason"]


def test_its_incident_speaks_of_the_pause_and_lasts_until_the_work_is_being_done():
    x, _ = hourly(every="10m", onFailure=ALERTMANAGER)
    for time in ("00:11:00", "00:21:00"):
        finish(at(x, time), "Failed", then=5)
    assert incident(at(x, "03:05:00")) == "SelfPaused"
    ask(x, names.RESUME, "a")
    assert incident(x) == "JobFailed"
    finish(at(x, "03:11:00"), then=5)
    assert incident(x) == "resolved"


def test_a_manual_success_leaves_the_incident_open_and_a_retry_resolves_it():
    x, _ = halted(onFailure=ALERTMANAGER)
    ask(x, names.RUN_NOW, "a", "Complete")
    assert incident(x) == "SelfPaused"
    ask(x, names.RETRY, "latest/a", "Complete")
    assert incident(x) == "resolved" and not is_halted(x)


def series_of(x):
    status = adapter().validate_python(x.status)
    state = SimpleNamespace(status=status, ledger=status.ledger)
    entry = SimpleNamespace(definition=definition.read(x.kind, x.body), state=state, handover=None)
    lines = "".join(object_series.exposition([entry])).splitlines()
    return {line.partition("{")[0].removeprefix("basalt_object_") for line in lines if line[0] != "#"}


def test_its_group_is_told_and_only_a_persons_pause_silences_its_alerts():
    x, sent = hourly(pauseAfterFailures=1)
    team = x.add("team", {"selector": {}, "onFailure": ALERTS})
    finish(at(x, "01:01:00"), "Failed", then=60)
    assert reasons(sent, "team") == ["SelfPaused"]
    assert series_of(x) & {"self_paused", "suspended"} == {"self_paused"}
    team.annotate({names.PAUSED: "incident"})
    assert series_of(x.wait(5)) >= {"self_paused", "suspended"}
    team.annotate({names.PAUSED: None})
    assert is_halted(x.wait(5))


def test_basalt_status_says_so_for_as_long_as_it_lasts():
    x, _ = halted()
    ask(x, names.RUN_NOW, "a", "Complete")
    look = terminal.look(at(x, "12:00:00", day=9).world, True, None)
    assert look.exit_code == 1 and "Halted x" in look.text
    assert "basalt retry x" in look.text and "basalt resume x" in look.text
