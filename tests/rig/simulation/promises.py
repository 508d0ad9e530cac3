"""The promises, as checks on what really happened in a simulation that has settled."""

from collections import Counter

from basalt.api.instant import instant, stamp
from basalt.core.identity import digest
from rig.simulation.requests import STARTS_A_RUN, only_people_cancel

STALE = 40
"""How long a change may go unseen."""
_RUNS = ("schedule", "manual", "backfill")
_OUTCOMES = ("succeeded", "failed", "missed", "skippedOverlaps", "unknown")


def _did(history, *steps):
    return any(step[1] in steps for step in history["steps"])


def _clock_error(history):
    return 2 * history["skew"] + sum(abs(step[2]) for step in history["steps"] if step[1] == "step_clock")


def once_per_slot(subject, history):
    seen = Counter((each.uid, each.run_id) for each in subject.executions)
    if "http" not in history["spec"]:  # At least once, under one id.
        assert max(seen.values(), default=1) == 1, f"run twice: {seen.most_common(1)}"
    ids = {(each.uid, each.slot, each.run_id) for each in subject.executions if each.origin == "schedule"}
    assert len(ids) == len({(uid, slot) for uid, slot, _ in ids}), "one slot ran under two ids"


def no_surprise_runs(subject, history):
    error = _clock_error(history)
    for each in subject.executions:
        if each.origin == "schedule":
            eras = [era for era in subject.eras if era.definition.owner.uid == each.uid]
            assert each.at >= each.slot - error, f"{stamp(each.slot)} ran early"
            assert any(_had_slot(eras, index, int(each.slot), error) for index in range(len(eras))), (
                f"{stamp(each.slot)} ran, and was no slot when it came"
            )


def _had_slot(eras, index, slot, error):
    era, definition = eras[index], eras[index].definition
    # A leader that has yet to see the next change lets a timed pause end.
    is_resumed = not definition.plan.suspend and era.until < (definition.resumes_at or 0) <= slot
    if (definition.halted and not is_resumed) or definition.plan.cadence.next_after(slot - 1) != slot:
        return False
    # A pause that was over before any status recorded it leaves no trace, so it cannot be honoured.
    since = era.since
    for earlier in reversed(eras[:index]):
        if earlier.definition.when != definition.when and (
            earlier.recorded or earlier.definition.paused is None
        ):
            break
        since = earlier.since
    return since - error < slot <= era.until + STALE + error


def nothing_is_silent(subject, history):
    spec, status, uid = history["spec"], subject.status, subject.body["metadata"]["uid"]
    counters, ledger = status["counters"], status["ledger"]
    unfinished = (status["active"], status["waiting"], ledger["outbox"], ledger.get("unconfirmed"))
    assert not any(unfinished), f"never settled: {unfinished}"
    ran = {each.run_id for each in subject.executions if each.uid == uid and each.origin in _RUNS}
    for run in status["recentRuns"]:
        # The mark counts messages, so of several slots in doubt it tells how many went out, but not which.
        if "jobTemplate" in spec and run["outcome"] in ("Missed", "Skipped"):
            assert run["runId"] not in ran, f"{run} was launched"
    if _did(history, "restore"):
        return  # The counters have come from another object.
    # A call that was started ends as unknown if its leader goes before the reply. So does an awaited
    # message that no status recorded, if the mark cannot tell which slot it was.
    is_followed = "http" in spec or spec.get("queue", {}).get("awaitResult")
    unanswered = counters["started"] - counters["succeeded"] - counters["failed"]
    cancelled = counters.get("cancelled", 0)
    assert 0 <= unanswered <= cancelled + (counters["unknown"] if is_followed else 0), counters
    if "jobTemplate" in spec or "queue" in spec:
        # A staged Job may be stopped before its gate is lifted, and a latecomer may end unseen.
        launched = ran | {each for each in subject.world.stopped if each.startswith(digest(uid))}
        certain = launched - subject.world.latecomers
        # A deposed leader can remove a staged Job that its successor has begun, as the guarantees say.
        problems = status["recentProblems"] if is_a_race(history) else ()
        removed = sum(each["count"] for each in problems if each["reason"] == "JobDeleted")
        assert len(certain) <= counters["started"] <= len(launched) + removed, (
            f"{len(ran)} ran, but status says {counters}"
        )
    # Unrecorded calls are told by the cadence, which an edit erases, and by the Lease, which bounds a leader.
    elif "http" in spec and not _did(history, "set", "two_leaders"):
        assert counters["started"] + counters["unknown"] >= len(ran), (
            f"{len(ran)} ran, but status says {counters}"
        )

    counted = cancelled + sum(counters[outcome] for outcome in _OUTCOMES)
    if _did(history, "set", "pause", "pause_for"):
        assert counted >= _certain_slots(subject, history), f"too few counted: {counters}"
    elif not _did(history, "run_now", "token", "backfill", *STARTS_A_RUN):
        first = subject.eras[0]
        slots = first.definition.plan.cadence.count(int(first.since), int(instant(ledger["through"])))
        # Slots that `spread` was still delaying at the suspension are reported as one.
        assert 0 <= slots - counted <= (6 if "spread" in spec else 0), f"{slots} slots, but {counters}"


def _certain_slots(subject, history):
    """Those of eras that an operator is known to have seen, well away from any change."""
    margin = 2 * STALE + 200 + _clock_error(history)
    return sum(
        era.definition.plan.cadence.count(int(era.since + margin), int(era.until - margin))
        for era in subject.eras[:-1]  # The last has no slots.
        if era.recorded and not era.definition.halted and era.until - era.since > 2 * margin
    )


def catching_up_loses_nothing(subject, history):
    spec = history["spec"]
    if spec.get("catchUp") == "All" and not {"startingDeadline", "spread"} & spec.keys():
        edited = _did(history, "set", "pause", "pause_for", "restore", "retouch")
        assert edited or subject.status["counters"]["missed"] == 0, subject.status["recentProblems"]


def is_a_race(history):
    """Two replicas that launch different runs at once cannot know of each other's Jobs."""
    return _did(history, "two_leaders") or any("late" in step for step in history["steps"])


def policy_holds(subject, history):
    if history["spec"].get("concurrencyPolicy", "Allow") != "Allow" and not is_a_race(history):
        uids = {era.definition.owner.uid for era in subject.eras}
        overlaps = [each for each in subject.world.overlaps if each[0] in uids]
        assert not overlaps, f"overlapped: {overlaps[0]}"


def requests_run_no_more_than_asked(subject, history):
    asked = sum(step[1] in ("run_now", "token", *STARTS_A_RUN) for step in history["steps"])
    ran = {each.run_id for each in subject.executions if each.origin == "manual"}
    assert len(ran) <= asked, f"{len(ran)} manual runs for {asked} requests"


def nothing_stays_gated(subject, history):
    owner = subject.body["metadata"]["uid"]
    pods = subject.world.gated_pods
    assert not [pod for pod in pods if owner in pod["metadata"]["labels"].values()], "still gated"


def doubts_end_with_the_faults(subject):
    """This is asked two minutes after the last fault, while runs may still be active or waiting."""
    unconfirmed = subject.status["ledger"].get("unconfirmed")
    assert not unconfirmed, f"Redis was not asked about {unconfirmed}"


def check(subject, history):
    for promise in (
        once_per_slot,
        no_surprise_runs,
        nothing_is_silent,
        catching_up_loses_nothing,
        policy_holds,
        requests_run_no_more_than_asked,
        nothing_stays_gated,
        only_people_cancel,
    ):
        promise(subject, history)
