"""What the person on call does in a seeded history, and what that may lead to."""

import random

from basalt.api import names
from basalt.api.instant import stamp
from basalt.api.requests import write

STARTS_A_RUN = ("retry", "run_with")
STEPS = ("cancel", "skip", "pause_for", "sync", *STARTS_A_RUN)
_FROM_GIT = {names.CANCEL: "all/git", names.RETRY: "latest/git", names.RUN_WITH: "{}/git"}


def add_to(history):
    """Put requests into one history in three. Its other steps keep their times."""
    rng, steps = random.Random(f"on call {history['seed']}"), []
    if rng.randrange(3):
        return history
    for delay, *step in history["steps"]:
        if rng.random() < 0.3:
            before = round(rng.uniform(0, delay), 2)
            steps.append([before, rng.choice(STEPS), rng.randrange(5, 60)])
            delay = round(delay - before, 2)
        steps.append([delay, *step])
    return {**history, "steps": steps}


def _pause_for(subject, seconds):
    world = subject.world
    until = int(world.now) + seconds + 0.5

    def end():
        if world.now < until:  # The clock may be stepped meanwhile, in either direction.
            world.later(min(until - world.now + 0.001, 0.5), end)
        else:
            subject.annotate({})  # It begins a new era.
            end_again(until + 300)

    def end_again(last):
        """A clock that is set back brings the pause back, if its annotations are still there."""
        era = subject.eras[-1].definition
        if era.paused is not None and era.timed_pause and era.timed_pause.until == until <= world.now:
            subject.annotate({})
        if world.now < last and names.PAUSED_UNTIL in subject.body["metadata"]["annotations"]:
            world.later(0.5, lambda: end_again(last))

    subject.annotate({names.PAUSED: "for a while", names.PAUSED_UNTIL: stamp(until)})
    end()


def take(subject, name, number):
    token = str(subject.world.version)
    match name:
        case "cancel":
            subject.annotate({names.CANCEL: write("all", token)})
        case "retry":
            subject.annotate({names.RETRY: write("latest", token)})
        case "run_with":
            subject.annotate({names.RUN_WITH: write({}, token)})
        case "skip":
            subject.annotate({names.SKIP: subject.status.get("nextRunTime")})
        case "pause_for":
            _pause_for(subject, number)
        case "sync":
            subject.annotate(_FROM_GIT, "git")


def only_people_cancel(subject, history):
    asked = any(step[1] in ("cancel", "skip") for step in history["steps"])
    assert asked or not subject.status["counters"].get("cancelled"), subject.status["counters"]
