"""Histories of a Schedule with forEach, and the promises as checks on what each row really got."""

import math
import random
from collections import Counter, defaultdict
from functools import partial
from itertools import groupby, pairwise

import orjson

from basalt.api import names
from basalt.api.instant import instant, stamp
from basalt.api.status import history as run_history
from basalt.api.status.summary import load
from basalt.cadence import Fields, cadence_of
from rig.simulation import histories, row_tries
from rig.simulation.simulation import HTTP, JOB, QUEUE, Simulation

SOURCE = {"http": {"url": "http://app/customers"}}
AMQP = {"driver": "amqp", "name": "work", "url": "amqp://rabbit"}
PATIENCE = 61
"""How long an edit of a row may go unseen."""

# Four minutes before Berlin's clocks go forward, and back.
_STARTS = ("2027-03-28T00:56:07.900Z", "2027-10-31T00:56:07.900Z")
_ZONES = ("", "", "Europe/Berlin", "Asia/Kathmandu")
_CRONS = ("", "", "* * * * *", "*/3 * * * *", "1-59/2 * * * *", "30 2 * * *", "1 2,3 * * *", "58 2 * * *")
_BLURS_THE_VIEW = ("two_leaders", "stale", "disturb", "step_clock", "freeze", "relist")


def _timing(rng):
    return [rng.choice(_ZONES), rng.choice(_CRONS)]


def _spec(rng):
    spec, source = {"cron": "*/2 * * * *", "catchUp": rng.choice(("Latest", "All"))}, dict(SOURCE)
    spec |= rng.choice(
        ({"queue": QUEUE}, {"queue": QUEUE}, {"queue": AMQP}, {"http": HTTP}, {"jobTemplate": JOB})
    )
    if "queue" not in spec:
        source["parallelism"] = rng.choice((2, 5))
    if "jobTemplate" in spec:
        spec["concurrencyPolicy"] = rng.choice(("Allow", "Forbid"))
    elif rng.randrange(3) == 0:
        source["batch"] = 3
    return spec | {"forEach": source} | ({"spread": rng.choice(("20s", "150s"))} if rng.randrange(2) else {})


def _step(rng, has_own_times):
    return rng.choice(
        (
            *[histories.fault(rng)] * 4,
            [
                "disturb",
                "rows",
                rng.choice(("refused", "dropped")),
                rng.choice((5, 150)),
                rng.choice((0.4, 1)),
            ],
            ["put_row", rng.randrange(8, 13), *(_timing(rng) if has_own_times else ("", ""))],
            ["delete_row", rng.randrange(8, 13)],
            rng.choice(
                (["pause", "incident"], ["pause", None], ["pause", None], ["run_now"], ["cancel_all"])
            ),
        )
    )


def generate(seed, length):
    """The rows below 8 are never edited."""
    rng = random.Random(f"rows {seed}")
    has_own_times = rng.randrange(4) > 0
    table = [_timing(rng) if has_own_times else ["", ""] for _ in range(11)]
    steps = [[round(rng.expovariate(1 / 20), 2), *_step(rng, has_own_times)] for _ in range(length // 2)]
    history = {"seed": seed, "start": rng.choice(_STARTS), "skew": rng.choice((0, 0, 1.5))}
    return row_tries.add_to(history | {"spec": _spec(rng), "table": table, "steps": steps})


def simulation_of(spec, table, start="2027-03-01T00:00:00.500Z", **options):
    """`table` has the fields of each row, whose id is its index."""
    simulation = Simulation({"forEach": SOURCE, **spec}, start, world=row_tries.WorldWithTries, **options)
    for number, fields in enumerate(table):
        simulation.world.table.put(number, **fields)
    return simulation


def replay(history, deduplicates=True):
    table = [{"zone": zone, "cron": cron} for zone, cron in history["table"]]
    simulation = simulation_of(
        history["spec"], table, history["start"], seed=history["seed"], skew=history["skew"]
    )
    world = simulation.world
    world.deduplicates, began = deduplicates, world.now
    for delay, *step in history["steps"]:
        simulation.wait(delay)
        match step:
            case "put_row", number, zone, cron:
                world.table.put(number, zone=zone, cron=cron)
            case "delete_row", number:
                world.table.delete(number)
            case ("cancel_all",):
                simulation.annotate({names.CANCEL: f"all/{world.version}"})
            case "fail", numbers:
                world.failing = set(numbers)
            case ("resume",):
                row_tries.resume(simulation)
            case _:
                histories.take(simulation, *step)
    world.job_time, world.job_fails, world.failing = 0.2, False, set()
    simulation.heal()
    if "pauseAfterFailures" in history["spec"]:
        simulation.edit(pauseAfterFailures=None)
        row_tries.resume(simulation)
    simulation.annotate({names.PAUSED: None})
    simulation.wait(200)
    facts = _Facts(simulation, history, began)
    simulation.edit(notAfter=stamp(int(world.now)))
    simulation.wait(400)
    for check in CHECKS:
        check(facts)
    return simulation


failure_of = partial(histories.failure_of, replay=replay)
explain = partial(histories.explain, failure_of=failure_of)


class _Facts:
    def __init__(self, simulation, history, began):
        self.simulation, self.world, self.spec = simulation, simulation.world, history["spec"]
        self.began, self.ended, self._steps = began, simulation.world.now, history["steps"]
        steps = sum(abs(step[2]) for step in self._steps if step[1] == "step_clock")
        self.clock_error = 2 * history["skew"] + steps
        self.is_once = self.spec.get("queue") == QUEUE or "jobTemplate" in self.spec

    @property
    def has_a_blurred_view(self):
        return self.did(*_BLURS_THE_VIEW)

    @property
    def has_changed_its_leader(self):
        return self.did("crash", "crash_after", "outage", "lapse", "freeze", "two_leaders")

    @property
    def paused_itself(self):
        return any("selfPaused" in status for _, status in self.world.statuses)

    def did(self, *steps):
        return any(step[1] in steps for step in self._steps)

    def cadence(self, row):
        """By the ordinary cadence, which shares no code with that of rows."""
        return cadence_of(Fields(cron=row.cron or self.spec["cron"], time_zone=row.zone or None))

    @property
    def scheduled(self):
        return [each for each in self.world.table.deliveries if "-r" not in each[1]]

    @property
    def steady_slots(self):
        """Each (row, slot) of the rows that were never edited."""
        return {
            (number, slot)
            for number, versions in self.world.table.versions.items()
            if number < 8
            for slot in self.cadence(versions[0][1]).newest(int(self.began + 2), int(self.ended - 45), 1000)
        }

    @property
    def runs(self):
        """By slot, each scheduled run that status has shown with an outcome."""
        shown = (run for _, status in self.world.statuses for run in status["recentRuns"])
        return {instant(run["scheduledAt"]): run for run in shown if run["trigger"] == "schedule"}


def once_for_each_row_and_slot(facts):
    deliveries = facts.world.table.deliveries
    seen = Counter(run_id for _, run_id, *_ in deliveries)
    assert not facts.is_once or max(seen.values(), default=1) == 1, f"run twice: {seen.most_common(1)}"
    ids = {(number, slot, run_id) for number, run_id, slot, _ in facts.scheduled}
    assert len(ids) == len({each[:2] for each in ids}), "a row's slot ran under two ids"


def no_row_gets_a_slot_that_it_never_had(facts):
    for number, _, slot, at in facts.scheduled:
        assert facts.began - facts.clock_error < slot <= at + facts.clock_error, (
            f"{stamp(slot)} ran out of time"
        )
        versions = [*facts.world.table.versions[number], (math.inf, None)]
        seen_from = at - PATIENCE - facts.clock_error - 20 * facts.did("disturb") - 40 * facts.did("freeze")
        current = [row for (_, row), (until, _) in pairwise(versions) if row and until > seen_from]
        assert any(facts.cadence(row).holds(int(slot)) for row in current), (
            f"row {number} ran at {stamp(slot)}"
        )


def green_means_every_row_went_out(facts):
    got = defaultdict(set)
    for number, _, slot, _ in facts.scheduled:
        got[slot].add(number)
    due = facts.steady_slots
    for slot, run in facts.runs.items():
        rows = run.get("rows", {"sent": 0, "skipped": 0, "failed": 0})
        lacking = {number for number, each in due if each == slot} - got[slot]
        if run["outcome"] == "Succeeded":
            assert len(lacking) <= rows["skipped"], f"{stamp(slot)} succeeded without the rows {lacking}"
        assert rows["sent"] <= len(got[slot]), f"{stamp(slot)} counts rows that never went out"
        if facts.spec.get("queue") == QUEUE and run["outcome"] != "Cancelled":
            assert rows["sent"] == len(got[slot]), f"{stamp(slot)} sent {got[slot]}, and counts {rows}"
        if facts.is_once and run["outcome"] in ("Missed", "Skipped") and not facts.has_a_blurred_view:
            assert not got[slot], f"{stamp(slot)} went out, and is {run['outcome']}"


def every_rows_slot_has_a_fate(facts):
    status = facts.simulation.status
    assert not (status["active"] or status["waiting"]), "a run never ended"
    got = {(number, slot) for number, _, slot, _ in facts.scheduled}
    if facts.did("pause") or facts.paused_itself:
        return
    entries = [each for each in run_history.entries(load(orjson.dumps(status))) if each.trigger == "schedule"]
    slots = sorted(each.slot for each in entries)
    several = {each.slot for each in entries if each.count > 1}
    for number, slot in sorted(facts.steady_slots - got):
        standing_for = next((each for each in slots if each >= slot), None)
        assert standing_for == slot or standing_for in several, f"row {number} lost {stamp(slot)} in silence"
        run = facts.runs.get(slot, {})
        if run.get("reason") == "Superseded":
            later = facts.cadence(facts.world.table.rows[number]).next_after(slot)
            in_time = (
                later > instant(run["finishedAt"]) + facts.clock_error and not run["rows"]["skipped"]
                if "rows" in run
                else False
            )
            assert facts.spec["catchUp"] == "Latest" and not in_time, f"row {number} missed {stamp(slot)}"


def stopped_is_stopped(facts):
    if facts.did(*_BLURS_THE_VIEW, "jam_status", "crash", "crash_after", "outage", "lapse"):
        return
    spells = groupby(facts.world.statuses, key=lambda each: bool(each[1].get("suspended")))
    for (since, is_paused), (until, _) in pairwise((next(each)[0], key) for key, each in spells):
        started = [each for each in facts.scheduled if is_paused and since + 0.5 < each[3] < until - 0.5]
        assert not started, f"{started[0]} started in a pause"


def limits_count_what_is_running(facts):
    if "jobTemplate" in facts.spec and not facts.has_a_blurred_view:
        assert facts.world.most_jobs <= facts.spec["forEach"]["parallelism"], "too many Jobs at once"
        forbids = facts.spec["concurrencyPolicy"] == "Forbid"
        assert not forbids or facts.world.most_jobs_of_a_row <= 1, "a row had two Jobs at once"


def the_mark_keeps_only_open_runs(facts):
    for _, fields in facts.world.table.marks.values():
        assert len(fields) <= 8, f"the mark has {len(fields)} cursors"


CHECKS = (
    once_for_each_row_and_slot,
    no_row_gets_a_slot_that_it_never_had,
    green_means_every_row_went_out,
    every_rows_slot_has_a_fate,
    stopped_is_stopped,
    limits_count_what_is_running,
    the_mark_keeps_only_open_runs,
    *row_tries.CHECKS,
)
