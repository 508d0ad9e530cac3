"""A group and two followers in a seeded history, and the promises about them."""

from basalt.api import names
from basalt.api.instant import instant
from basalt.core.launch import RUN_ORIGINS
from basalt.core.queue_requests import Progress
from rig.simulation import promises

AWAITED = {"name": "work", "url": "redis://redis", "driver": "bullmq", "awaitResult": True}
SETTLED = 4
"""For how many seconds in a row a run must be seen to wait for nothing, since status lags."""


def cast(rng, job, awaited):
    """The specs of x, which the others follow, and of the objects around it."""

    def member(**when):
        action = rng.choice(({"jobTemplate": job}, {"jobTemplate": job}, {"queue": AWAITED}))
        policies = ("Allow", "Forbid", "Wait", "WaitLatest")
        return {**when, **action, "concurrencyPolicy": rng.choice(policies)}

    action = {"queue": AWAITED} if awaited else {"jobTemplate": job}
    x = {"every": "30s", **action, "catchUp": rng.choice(("Latest", "All"))}
    return x, {
        "group": {"selector": {}, "maxActive": rng.choice((1, 2))},
        "alone": member(after=["x"]),
        "timed": member(after=["x"], every=rng.choice(("20s", "minute"))),
        "staged": {"every": "minute", "jobTemplate": job, "stageAhead": "15s"},
        "other": member(every="minute"),
    }


class Witness:
    """Notes how things really stood whenever work began."""

    def __init__(self, simulation):
        self._simulation, self._world = simulation, simulation.world
        self._limit = simulation.subjects["group"].body["spec"]["maxActive"]
        self._completed, self._begun, self.crowded, self.early, self.idle = [], {}, [], [], []
        self._execute, self._finish = self._world.execute, self._world.finish
        self._world.execute, self._world.finish = self._note_start, self._note_end

    def _at_work(self):
        messages = self._world.queues.messages.values()
        return len(self._world.running) + sum(each.progress is Progress.RUNNING for each in messages)

    def _note_end(self, job, ending, **how):
        metadata = job["metadata"]
        if (
            ending == "Complete"
            and metadata["uid"] in self._world.running
            and "uid-x-" in str(metadata["labels"])
        ):
            notes = metadata["annotations"]
            self._completed.append((instant(notes[names.SCHEDULED_AT]), notes[names.ORIGIN] == "manual"))
        self._finish(job, ending, **how)

    @property
    def _successes(self):
        """The slot of each run of x that has succeeded, and whether it was a manual one."""
        messages = self._world.queues.messages
        done = (key for key in self._begun.keys() & messages if messages[key].progress is Progress.SUCCEEDED)
        return [*self._completed, *(self._begun[key] for key in done)]

    def _is_released(self, slot, uid):
        """x has a slot every 30 s. A manual run stands in for one, as does a slot between two rounds."""
        needed = slot - slot % 30
        since = needed if needed >= self._simulation.eras[0].since else 0  # It may have had no slot yet.
        has_a_slot_between = (
            self._simulation.subjects[uid.split("-")[1]].body["spec"].get("every") == "minute"
        )
        served = (needed, needed + 30) if has_a_slot_between else (needed,)
        return any(at in served or (manual and at >= since) for at, manual in self._successes)

    def _note_start(self, uid, run_id, origin, slot):
        if origin in RUN_ORIGINS and self._at_work() >= self._limit:
            self.crowded.append((uid, run_id))
        if "uid-x-" in uid:
            self._begun[run_id] = slot, origin == "manual"
        by_hand = origin == "manual" and any(manual for _, manual in self._successes)
        if ("-alone-" in uid or "-timed-" in uid) and not (by_hand or self._is_released(slot, uid)):
            self.early.append((uid, run_id))
        self._execute(uid, run_id, origin, slot)

    def _waits_for_nothing(self):
        for subject in self._simulation.subjects.values():
            for run in subject.status.get("waiting", ())[:1]:
                reason, slot = run.get("reason"), instant(run["scheduledAt"])
                if (reason == "WaitingForGroup" and self._at_work() < self._limit) or (
                    reason == "UpstreamNotDone" and (slot - slot % 30, False) in self._successes
                ):
                    yield run["runId"]

    def watch(self, seconds):
        """Let time pass, with no fault going."""
        looks = []
        for _ in range(seconds):
            self._simulation.wait(1)
            looks = [*looks[1 - SETTLED :], (set(self._waits_for_nothing()), len(self._world.executions))]
            if len(looks) == SETTLED and looks[0][1] == looks[-1][1]:
                self.idle += set.intersection(*(waiting for waiting, _ in looks))

    def check(self, history):
        assert promises.is_a_race(history) or not self.crowded, f"above the limit: {self.crowded[0]}"
        assert not self.early, f"before its upstream: {self.early[0]}"
        assert not self.idle, f"waited while it could start: {self.idle[0]}"
        for name, subject in self._simulation.subjects.items():
            if name != "group":
                promises.once_per_slot(subject, {**history, "spec": subject.body["spec"]})
                assert not subject.status["active"], f"{name} never settled"
