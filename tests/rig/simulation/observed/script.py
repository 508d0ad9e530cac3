"""What the families of observed histories are made of: objects, moments and steps, all drawn from a seed."""

import random

from rig.simulation.simulation import HTTP, JOB, QUEUE

START = "2027-03-01T00:00:00Z"
HOUR = 3600
AWAITED = {"name": "work", "url": "redis://redis", "driver": "bullmq", "awaitResult": True}
ACTIONS = {
    "job": {"jobTemplate": JOB},
    "call": {"http": HTTP},
    "awaited": {"queue": AWAITED},
    "message": {"queue": QUEUE},
}
HOOKS = {
    "job": {"jobTemplate": JOB},
    "call": {"http": {"url": "http://hook/notices"}},
    "message": {"queue": {**QUEUE, "name": "alerts"}},
    "pagerduty": {"http": {"format": "pagerduty", "keyFrom": {"name": "pager", "key": "key"}}},
    "alertmanager": {"http": {"url": "http://alertmanager:9093/api/v2/alerts"}},
}
PARAMETERS = {"parameters": {"mode": "real"}}
FIND = {"find": {"http": {"url": "http://stuck"}}}


def cron(period, phase):
    minutes = ",".join(str(minute) for minute in range(phase % period, 60, period))
    return f"{'*' if period == 1 else minutes} * * * *"


def with_init_container(restart_policy):
    init = {
        "name": "prepare",
        "image": "work",
        **({"restartPolicy": restart_policy} if restart_policy else {}),
    }
    return {"spec": {"template": {"spec": {**JOB["spec"]["template"]["spec"], "initContainers": [init]}}}}


class Script(random.Random):
    def __new__(cls, *_, **__):
        return super().__new__(cls)

    def __init__(self, family, seed):
        super().__init__(f"{family} {seed}")
        self.history = {"family": family, "seed": seed, "start": START, "objects": {}, "steps": []}
        self.eventful, self._slots = 0, []

    def lasts(self, eventful, calm):
        """Steps are taken for so many hours, and then things have time to settle."""
        self.eventful = int(eventful * HOUR)
        self.history["seconds"] = int((eventful + calm) * HOUR) + 41

    def pick(self, *choices):
        return self.choice(choices)

    def maybe(self, chance, fields):
        return fields if self.random() < chance else {}

    def cadence(self, *periods, phase=None):
        period = self.choice(periods)
        phase = self.randrange(period) if phase is None else phase % period
        self._slots += range(phase * 60 or period * 60, self.eventful, period * 60)
        return {"cron": cron(period, phase)}

    def action(self, *means):
        return ACTIONS[self.choice(means)]

    def hook(self, name, *means):
        return {name: HOOKS[self.choice(means)]}

    def cast(self, name, spec, **more):
        self.history["objects"][name] = {"spec": spec, **more}

    def slot(self):
        return self.choice(self._slots)

    def moment(self):
        """Most faults show only near a slot."""
        if self._slots and self.random() < 0.6:
            return max(self.slot() + self.pick(-290, -50, -8, 1, 8, 15, 50, 130) + self.uniform(0.2, 0.8), 20)
        return self.randrange(60, self.eventful, 60) + self.uniform(5, 55)

    def step(self, at, verb, *arguments):
        self.history["steps"].append([round(at, 2), verb, *arguments])

    def after(self, at, *delays):
        return min(at + self.choice(delays), self.eventful + 7)

    def pause(self, name):
        at, how = self.moment(), self.pick("pause", "pause", "timed", "suspend")
        end = self.after(at, 4, 70, 500, 1300, 4000)
        if how == "timed":
            self.step(
                at, "pause", name, min((each for each in self._slots if each > end), default=int(end) + 1)
            )
        elif how == "pause" or "selector" in self.history["objects"][name]["spec"]:
            self.step(at, "pause", name)
            self.step(end, "resume", name)
        else:
            self.step(at, "set", name, "suspend", True)
            self.step(end, "set", name, "suspend", None)

    def fault(self, at=None, whole=False):
        """A `whole` fault meets all objects alike."""
        faults = [("crash",), ("outage", self.pick(45, 400, 2500)), ("freeze", 40)]
        backend, how = (
            self.pick("api", "jobs", "queue", "queue", "http"),
            self.pick("refused", "lost", "lost"),
        )
        partial = [
            ("crash_after", self.randrange(8)),
            ("lapse", 0.8),
            ("stale", self.pick("objects", "jobs", "pods", "cronjobs"), 30),
            ("jam_status", 30),
            ("disturb", backend, how, self.pick(20, 60), 1),
            ("disturb", backend, how, self.pick(20, 60), 1),
        ]
        self.step(at or self.moment(), *self.choice(faults if whole else faults + partial))

    def sometimes(self, most, *episodes):
        for _ in range(self.randint(1, most)):
            self.choice(episodes)()

    def done(self, whole_faults=False):
        """Half of the histories have no fault of the operator's, so that nothing is excused in them."""
        steps = self.history["steps"]
        for _ in range(self.pick(0, 0, 0, 1, 2, 4)):
            beside_a_step = self.choice(steps)[0] - self.pick(0.5, 3, 12) if steps else 0
            self.fault(self.pick(None, max(beside_a_step, 15)), whole_faults)
        self.step(self.moment(), "look", self.random() < 0.7)
        if signatures := self.pick(None, "checked", "checked", "unchecked"):
            self.history["signatures"] = signatures
        steps.sort(key=lambda step: step[0])
        return self.history
