"""Rows that fail in the histories of forEach, and the checks on their tries, deadlines and self-pauses."""

import random
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from basalt.api import names
from basalt.api.instant import instant, stamp
from rig.simulation.observed.world import tick_of
from rig.simulation.table import WorldWithTable


@dataclass(frozen=True)
class Served:
    """A Job or a call for one row."""

    row: int
    tick: dict
    began: float
    ended: float
    fails: bool

    @property
    def slot(self):
        return instant(self.tick["scheduledAt"])

    @property
    def attempt(self):
        return self.tick.get("attempt", 1)


class WorldWithTries(WorldWithTable):
    def __init__(self, start, seed=0):
        super().__init__(start, seed)
        self.served = []

    def _note(self, tick, takes, fails):
        for entry in tick.get("items") or [tick["item"]]:
            self.served.append(Served(int(entry["id"]), tick | entry, self.now, self.now + takes, fails))

    def call(self, launch):
        status, takes = super().call(launch)
        if launch.item or launch.items:
            self._note(launch.tick(0), takes, status != 200)
        return status, takes

    def _start(self, job):
        if (tick := tick_of(job)).get("item"):
            self._note(tick, self.job_time, self.job_fails or int(tick["item"]["id"]) in self.failing)
        return super()._start(job)


def add_to(history):
    """Most histories with Jobs or calls get these fields, and rows that fail. The steps keep their times."""
    rng, spec, steps = random.Random(f"row tries {history['seed']}"), history["spec"], []
    if "queue" in spec or rng.randrange(4) == 0:
        return history
    more = {"retry": {"attempts": rng.choice((2, 3)), "delay": rng.choice(("5s", "20s", "70s"))}}
    more |= rng.choice(({}, {"finishWithin": spec.get("spread", "30s")}))
    more |= rng.choice(({}, {"pauseAfterFailures": rng.choice((1, 2))}))
    for step in history["steps"]:
        if rng.random() < 0.3:
            steps.append(
                rng.choice(([0, "resume"], *[[0, "fail", rng.sample(range(13), n)] for n in (0, 4, 13)]))
            )
        steps.append(step)
    return history | {"spec": spec | more, "steps": steps}


def resume(simulation):
    simulation.annotate({names.RESUME: str(simulation.world.version)})


def _by_row_and_slot(facts):
    """For each, the Jobs or calls of each try."""
    found = defaultdict(lambda: defaultdict(list))
    for each in facts.world.served:
        if each.tick["trigger"] == "schedule":
            found[each.row, each.slot][each.attempt].append(each)
    return found


def _began_at(facts, served):
    """When status first showed the try as begun. Its rows may then wait for room or for their backend."""
    run_id = served.tick["runId"].rpartition("-")[0]
    active = (run for _, status in facts.world.statuses for run in status["active"])
    return next(instant(run["startedAt"]) for run in active if run["runId"] == run_id)


def a_row_is_tried_again_only_after_it_failed(facts):
    for (row, slot), tries in _by_row_and_slot(facts).items():
        where, most = f"row {row} of {stamp(slot)}", facts.spec.get("retry", {}).get("attempts", 1)
        assert [*tries] == list(range(1, min(len(tries), most) + 1)), f"{where} had the tries {[*tries]}"
        assert all(len({e.tick["runId"] for e in each}) == 1 for each in tries.values()), (
            f"{where} has two ids"
        )
        for earlier, (later, *_) in pairwise(tries.values()):
            assert any(each.fails for each in earlier), f"{where} had succeeded, and was tried again"
            assert earlier[0].ended <= later.began + facts.clock_error, f"{where} was tried beside itself"
            if row < 8 and facts.spec["catchUp"] == "Latest":
                following = facts.cadence(facts.world.table.rows[row]).next_after(int(slot))
                spread = int(facts.spec.get("spread", "0s")[:-1])
                assert _began_at(facts, later) < following + spread, f"{where} was tried after its next slot"


def a_slot_ends_as_the_last_try_of_each_row_did(facts):
    lasts = defaultdict(list)
    for (_, slot), tries in _by_row_and_slot(facts).items():
        lasts[slot].append(tries[max(tries)])
    for slot, run in facts.runs.items():
        failed = sum(all(each.fails for each in last) for last in lasts[slot])
        assert not (failed and run["outcome"] == "Succeeded"), f"{stamp(slot)} succeeded with a failed row"
        if failed and run["outcome"] == "Failed" and "retry" in facts.spec:
            assert "rows" in run, f"{stamp(slot)} has lost its counts"
            is_spent = run.get("attempt", 1) == facts.spec["retry"]["attempts"]
            assert is_spent or "not retried" in run["message"], f"{stamp(slot)} lost a try in silence"


def only_slots_that_served_no_row_pause_it(facts):
    if not facts.paused_itself or facts.has_a_blurred_view:
        return
    served = {
        each.slot for each in facts.world.served if not each.fails and each.tick["trigger"] == "schedule"
    }
    barren = [slot for slot, run in facts.runs.items() if run["outcome"] == "Failed" and slot not in served]
    assert len(barren) >= facts.spec["pauseAfterFailures"], "it paused itself too soon"


def a_slot_is_late_by_its_last_row(facts):
    for slot, run in facts.runs.items() if "finishWithin" in facts.spec else ():
        deadline = slot + int(facts.spec["finishWithin"][:-1])
        ends = [e.ended for e in facts.world.served if e.slot == slot and e.tick["trigger"] == "schedule"]
        if run["outcome"] == "Succeeded" and ends and not facts.clock_error:
            assert "late" not in run or instant(run["finishedAt"]) >= deadline, f"{stamp(slot)} was not late"
            # A new leader cannot tell whether the calls that it repeats had succeeded in time.
            is_known = "jobTemplate" in facts.spec or not facts.has_changed_its_leader
            assert "late" in run or max(ends) <= deadline + 1 or not is_known, (
                f"{stamp(slot)} was late in silence"
            )


def a_row_is_told_its_own_previous_slot(facts):
    for each in facts.world.served:
        if each.row < 8:
            previous = facts.cadence(facts.world.table.rows[each.row]).last_before(each.slot)
            assert each.tick["previousScheduledAt"] == stamp(previous), f"row {each.row} was told {each.tick}"


CHECKS = (
    a_row_is_tried_again_only_after_it_failed,
    a_slot_ends_as_the_last_try_of_each_row_did,
    only_slots_that_served_no_row_pause_it,
    a_slot_is_late_by_its_last_row,
    a_row_is_told_its_own_previous_slot,
)
