"""Random histories keep the seventh promise, and each oracle would notice if they did not."""

import json
import math
from dataclasses import replace

import pytest

from basalt.api.status.rows import RowProgress, Span
from basalt.api.status.run import Run
from basalt.cadence import rounds
from basalt.cadence.rows import RowCadences
from basalt.cli.live import leases
from basalt.core import takeover
from basalt.core.groups import pages, places, standstill
from basalt.core.notices import hooks, incidents, pager, routing, threshold
from basalt.core.order import by_hand, following
from basalt.core.requests import answers, pauses, requesters, self_pause
from basalt.core.rows import outcomes
from basalt.core.runs import failed_slots, late_slots, making_up, retry_policy, tries
from basalt.core.runs.target import Target
from basalt.core.state import Saved
from basalt.core.status import readiness
from basalt.core.targets.job import errands, job_run
from basalt.core.workloads import pods
from rig.simulation import mix
from rig.simulation.observed import judging
from rig.simulation.observed.families import FAMILIES, generate
from rig.simulation.observed.play import Play


@pytest.mark.parametrize("family", FAMILIES)
def test_random_histories_keep_the_promise(family):
    for seed in range(40):
        assert judging.explain(generate(family, seed)) is None


def test_a_history_plays_the_same_every_time():
    first, second = (Play(generate("incidents", 4)).run() for _ in range(2))
    assert first.record.deliveries == second.record.deliveries != []


def test_consecutive_seeds_play_every_family():
    assert {mix.family_of(seed) for seed in range(7000, 7030)} == set(mix.FAMILIES)


def nothing(*_, **__):
    return None


def never(*_):
    return False


def broken_in_place(rule):
    """The rulebook holds the function itself, so replacing the module's attribute would change nothing."""
    return rule, "__code__", nothing.__code__


def without_a_self_pause(*fields):
    return replace(Saved(*fields), self_paused=False)


def without_former_routings(ledger, _):
    return [ledger.routing]


def every_holder(_, groups):
    return " ".join(each.full_name for group in groups for each in group.holders)


async def a_leader_is_taken_for_granted(*_):
    return leases.Leadership(True, frozenset({leases.Reach(frozenset("*"), "")}))


def a_minute_early(view, run, deadline=late_slots._deadline):
    return deadline(view, run) - 60


def forgetting_no_failure(turn, run):
    if run.outcome == "Failed":
        turn.status.consecutive_failures = (turn.status.consecutive_failures or 0) + 1


def counting_no_retry(turn, run, count=failed_slots.count):
    if run.trigger == "schedule":
        count(turn, run)


def with_every_row(progress, is_exact):
    return RowProgress(to_do=(Span(),))


def reusing_a_signature(turn, key, request, report=requesters.report):
    signature = turn.definition.requests and turn.definition.requests.signatures.get(key)
    who = report(turn, key, request)
    return replace(who, name=signature.user, reason=signature.reason) if signature else who


# What is broken, the family and the seed at which to start looking, and the breach that must be found.
BROKEN = [
    (*broken_in_place(pauses.slots), "pauses", 4, "a slot was neither launched nor counted"),
    (Target, "may_have_been_sent", lambda *_: True, "order", 16, "what was never sent is Unknown"),
    (pauses, "as_of", lambda definition, *_: definition, "pauses", 4, "it ran while it was paused"),
    (making_up, "mark", nothing, "making_up", 6, "a slot that was on time was given up"),
    (job_run, "_failure", nothing, "pods", 1, "a run stayed active after its Pods had gone"),
    (pods, "STOP_MARGIN", -60, "limits", 14, "a group was above its limit"),
    (pods, "_progress", lambda *_: pods.Progress.PENDING, "pods", 6, "a healthy Job was stopped"),
    (errands, "_is_out_of_time", never, "hooks", 0, "a hook's Job could not start, and was left"),
    (incidents, "resolve", nothing, "incidents", 4, "it was well, and its incident was open"),
    (pager, "REMIND_EVERY", 86400, "incidents", 5, "it needed a person, and no incident was open"),
    (threshold, "of", lambda *_: 1, "incidents", 6, "a notice came before afterFailures"),
    (threshold, "of", lambda *_: 9, "incidents", 5, "it needed a person, and no incident was open"),
    (
        routing,
        "of_incident",
        without_former_routings,
        "incidents",
        5,
        "under a routing that no longer applied",
    ),
    (incidents, "reroute", nothing, "incidents", 5, "under a routing that no longer applied"),
    (pages, "GAP", 86400, "incidents", 12, "a member's failure paged nobody"),
    (*broken_in_place(readiness.trouble), "limits", 0, "it waited, and was green"),
    (*broken_in_place(readiness.trouble), "incidents", 0, "it needed a person, and was green"),
    (*broken_in_place(standstill.report), "limits", 107, "a group stood still for an hour"),
    (places, "_take_turn", nothing, "teams", 3, "one team crowded another out of the line"),
    (places.Member, "holders_of", every_holder, "teams", 3, "a team was shown another team's name"),
    (
        leases,
        "leadership",
        a_leader_is_taken_for_granted,
        "calendars",
        4,
        "an all-clear while no operator ran",
    ),
    (
        rounds,
        "_closest",
        lambda own, _, slot: rounds.latest(own, slot),
        "order",
        1,
        "a round was due, and did not run",
    ),
    (rounds, "reversed_partner", nothing, "seasons", 9, "before its upstreams had succeeded"),
    (following, "_overtaken_at", lambda *_: math.inf, "order", 64, "a round ran after it had been overtaken"),
    (following, "is_paused", never, "order", 19, "a resume released a round"),
    (*broken_in_place(by_hand.follow), "order", 23, "a chain that was tried by hand did not go on"),
    (Run, "is_trial", False, "order", 18, "before its upstreams had succeeded"),
    (Run, "is_trial", False, "hooks", 11, "onSuccess was told of what was no success"),
    (*broken_in_place(tries.number_the_next), "retries", 0, "a try was lost"),
    (retry_policy, "_pause_after", lambda *_: 1, "retries", 0, "before its pause was over"),
    (job_run, "_why_unsafe", nothing, "retries", 8, "a Pod that nobody saw stop"),
    (Target, "superseded_at", lambda *_: math.inf, "retries", 5, "after the next slot had come"),
    (making_up, "mark", nothing, "retries", 14, "a slot that was on time was given up"),
    (*broken_in_place(late_slots.report_unfinished), "deadlines", 2, "was late, and status did not say so"),
    (late_slots, "_deadline", a_minute_early, "deadlines", 2, "what was in time was called late"),
    (late_slots, "_hold_up", lambda *_: "", "deadlines", 2, "did not say what held it up"),
    (hooks, "late_runs", lambda _: [], "deadlines", 7, "it needed a person, and no incident was open"),
    (failed_slots, "count", nothing, "deadlines", 5, "it kept failing, and did not pause itself"),
    (failed_slots, "count", forgetting_no_failure, "deadlines", 10, "it paused itself too soon"),
    (failed_slots, "count", counting_no_retry, "deadlines", 74, "left its own pause"),
    (*broken_in_place(self_pause.apply), "deadlines", 5, "a slot that fell in a pause was run"),
    (takeover, "Saved", without_a_self_pause, "deadlines", 699989, "it ran while it said that it was"),
    (hooks, "tell_at_once", nothing, "deadlines", 5, "it paused itself, and onFailure was not told"),
    (answers, "_why_ignored", nothing, "deadlines", 5, "its own pause was lifted"),
    (outcomes, "_rest", with_every_row, "retries", 0, "a try took a row that had not failed"),
    (RowProgress, "summary", RowProgress(), "retries", 0, "a run miscounted its rows"),
    (RowCadences, "last_before", nothing, "retries", 0, "a tick named the wrong previous slot"),
    (requesters, "report", reusing_a_signature, "deadlines", 0, "a run did not name who asked for it"),
    (requesters, "_unused", lambda _: {}, "pauses", 0, "a pause did not name who set it"),
    (requesters, "_report_pauses", nothing, "pauses", 0, "a request was not told once"),
]


def forget_rounds():
    """What a broken rule has worked out must not outlive it in a cache."""
    for each in vars(rounds).values():
        getattr(each, "cache_clear", nothing)()


def first_breach(family, seed, breach):
    """A change to the histories moves the seed that shows a breach, so the search goes on from there."""
    histories = (generate(family, each) for each in range(seed, seed + 400))
    return next(each for each in histories if breach in (judging.failure_of(each) or ""))


@pytest.mark.parametrize(
    ("where", "rule", "broken", "family", "seed", "breach"),
    BROKEN,
    ids=[f"{e[0].__name__}.{e[1]}: {e[5]}" for e in BROKEN],
)
def test_a_broken_rule_is_caught(monkeypatch, where, rule, broken, family, seed, breach):
    forget_rounds()
    monkeypatch.setattr(where, rule, broken)
    try:
        failing = first_breach(family, seed, breach)
    finally:
        monkeypatch.undo()
        forget_rounds()
    assert judging.failure_of(failing) is None


def test_a_breach_is_reported_with_a_short_history_that_replays(monkeypatch):
    monkeypatch.setattr(incidents, "resolve", nothing)
    report = mix.explain(first_breach("incidents", 4, "its incident was open"))

    short = json.loads(report.split("--replay '")[1].rstrip("'"))
    assert len(short["steps"]) <= 2 and "its incident was open" in mix.failure_of(short)
