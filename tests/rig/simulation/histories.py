"""Seeded random histories. A history is plain JSON, so a failing one can be printed, shrunk and replayed."""

import json
import random

from basalt.api import names
from basalt.api.instant import stamp
from basalt.core.herds import CALM
from rig.simulation import requests, together
from rig.simulation.promises import check, doubts_end_with_the_faults, is_a_race
from rig.simulation.simulation import HTTP, JOB, QUEUE, Simulation

_STARTS = ("2027-03-01T00:00:00.500Z", "2027-03-28T00:55:03.200Z", "2027-10-31T00:55:07.900Z")
"""An ordinary night, and the minutes before each of Berlin's clock changes."""
_CRONS = ("*/5 * * * * *", "*/20 * * * * *", "* * * * *", "@every 7s", "*/15 0-9,55-59 1-3 * * *")
_FIND = {"http": {"url": "http://stuck"}}
_DONE_TO_THE_FIRST = ("run_now", "token", "backfill", "retouch", "set", "pause", "restore", *requests.STEPS)


def _spec(rng):
    spec = {"cron": rng.choice(_CRONS), "timeZone": "Europe/Berlin"}
    action = rng.choice(("job", "job", "staged", "queue", "queue", "http", "sweep"))
    hook = {"queue": {**QUEUE, "name": "alerts"}}
    if rng.random() < 0.2:
        spec["spread"] = "30s"
    if action == "sweep":
        return {**spec, "find": _FIND, "redispatch": {"queue": QUEUE}, "onError": hook, "onRun": hook}
    spec |= {"catchUp": rng.choice(("Latest", "All")), "onFailure": hook}
    if rng.random() < 0.2:
        spec["startingDeadline"] = "12s"
    if action == "queue":
        return {**spec, "queue": QUEUE}
    spec["concurrencyPolicy"] = rng.choice(("Allow", "Allow", "Forbid", "Replace", "Wait"))
    if action == "http":
        return {**spec, "http": HTTP}
    spec["jobTemplate"] = (
        {"spec": {**JOB["spec"], "ttlSecondsAfterFinished": 0}} if rng.random() < 0.3 else JOB
    )
    spec["jobHistory"] = {"succeeded": rng.choice((0, 3)), "failed": 0}
    return (
        spec
        | ({"stageAhead": "15s"} if action == "staged" else {})
        | ({"timeout": "40s"} if rng.random() < 0.2 else {})
    )


def fault(rng):
    return rng.choice(
        (
            ["crash"],
            ["crash_after", rng.randrange(12)],
            ["crash_after", rng.randrange(12)],
            ["outage", rng.choice((8, 45, 200))],
            ["two_leaders", rng.choice((2, 20))],
            ["freeze", rng.choice((7, 40))],
            ["lapse", 0.8],
            ["stale", rng.choice(("objects", "jobs", "pods")), rng.choice((3, 30))],
            ["relist"],
            ["step_clock", rng.choice((-40, -2, 2, 30))],
            ["jam_status", rng.choice((10, 100))],
            [
                "disturb",
                rng.choice(("api", "jobs", "queue", "http")),
                rng.choice(("refused", "dropped", "lost", "late")),
                rng.choice((5, 40)),
                rng.choice((0.4, 1)),
            ],
            ["jobs_take", rng.choice((0.2, 4, 25)), rng.random() < 0.3],
        )
    )


def _request(rng):
    return rng.choice(
        (["run_now"], ["token", f"t{rng.randrange(3)}"], ["backfill", rng.randrange(1000)], ["retouch"])
    )


def _edit(rng):
    return rng.choice(
        (
            ["set", "cron", rng.choice(_CRONS)],
            ["set", "suspend", rng.random() < 0.5],
            ["pause", rng.choice((None, "incident"))],
            ["restore", rng.random() < 0.5],
        )
    )


def _awaiting(history):
    """Half of the queues are awaited. In half of those the workers stop, so that a run stays active."""
    rng, steps = random.Random(f"awaited {history['seed']}"), list(history["steps"])
    if "queue" not in history["spec"] or rng.randrange(2):
        return history
    policy = rng.choice(("Allow", "Forbid", "Forbid", "Wait", "WaitLatest"))
    if rng.randrange(2):
        steps.insert(rng.randrange(len(steps)), [0, "stop_workers"])
    spec = {**history["spec"], "queue": together.AWAITED, "concurrencyPolicy": policy}
    return {**history, "spec": spec, "steps": steps}


def generate(seed, length):
    rng = random.Random(seed)
    kinds = [fault] * 4 + [_request] * rng.randrange(2) + [_edit] * rng.randrange(2)
    steps = [[round(rng.expovariate(1 / 8), 2), *rng.choice(kinds)(rng)] for _ in range(length)]
    history = {
        "seed": seed,
        "start": rng.choice(_STARTS),
        "skew": rng.choice((0, 0, 1.5)),
        "spec": _spec(rng),
        "steps": steps,
    }
    history = _awaiting(requests.add_to(history))
    if seed % 4 == 1:
        history["calm"] = 0  # Even one Job is then a herd, and is staged by default.
    # Neighbours meet the same faults, and nobody edits them or asks them for a run.
    return history | {"neighbours": [_spec(rng) for _ in range(rng.choice((0, 0, 0, 2)))]}


def generate_together(seed, length, awaited=False):
    """A history in which x shares a group with other objects, two of which follow it."""
    rng = random.Random(f"together {seed}")
    kinds = [fault] * 4 + [_request] * rng.randrange(2)
    steps = [[round(rng.expovariate(1 / 8), 2), *rng.choice(kinds)(rng)] for _ in range(length)]
    if rng.randrange(4):  # These excuse a broken limit, so most histories do without them.
        steps = [step for step in steps if not is_a_race({"steps": [step]})]
    spec, others = together.cast(rng, JOB, awaited)
    return {"seed": seed, "start": _STARTS[0], "skew": 0, "spec": spec, "others": others, "steps": steps}


def _replay_together(simulation, history):
    for name, spec in history["others"].items():
        simulation.add(name, spec)
    witness = together.Witness(simulation)
    for delay, *step in history["steps"]:
        take(simulation.wait(delay), *step)
    simulation.world.job_time, simulation.world.job_fails = 2, False
    simulation.heal()
    witness.watch(70)
    for name in [name for name in simulation.subjects if name != "group"]:
        simulation.subjects[name].edit(suspend=True)
    simulation.wait(300)
    witness.check(history)
    return simulation


def take(simulation, name, *arguments):
    world = simulation.world
    match name, arguments:
        case "set", (field, value):
            simulation.edit(**{field: value})
        case "retouch", _:  # An edit of something other than When.
            field = "onError" if "find" in simulation.body["spec"] else "onFailure"
            simulation.edit(
                **{field: {"queue": {**QUEUE, "name": "alerts", "payload": {"v": world.version}}}}
            )
        case "pause", (reason,):
            simulation.annotate({names.PAUSED: reason})
        case "token", (token,):
            simulation.annotate({names.RUN_NOW: token}, "git")
        case "backfill", (token,):
            simulation.annotate(
                {names.BACKFILL: f"{stamp(int(world.now) - 90)}/{stamp(int(world.now) - 30)}/{token}"}
            )
        case _ if name in requests.STEPS:
            requests.take(simulation, name, *arguments)
        case "jobs_take", (seconds, fail):
            world.job_time, world.job_fails = seconds, fail
        case "stop_workers", _:
            world.queues.workers_are_up = False
        case _:
            getattr(simulation, name)(*arguments)


def replay(history, deduplicates=True):
    """Play a history, let things settle, and check the promises."""
    simulation = Simulation(
        history["spec"], history["start"], history["seed"], history["skew"], calm=history.get("calm", CALM)
    )
    simulation.world.deduplicates = deduplicates
    if "others" in history:
        return _replay_together(simulation, history)
    neighbours = [
        simulation.add(f"n{index}", spec) for index, spec in enumerate(history.get("neighbours", ()))
    ]
    for delay, *step in history["steps"]:
        take(simulation.wait(delay), *step)
    simulation.world.job_time = 0.2
    simulation.heal()
    simulation.annotate({names.PAUSED: None})
    simulation.wait(60)
    for subject in simulation.subjects.values():
        doubts_end_with_the_faults(subject)
    simulation.world.queues.start_workers()
    for subject in simulation.subjects.values():
        # No more slots come. A suspension would also hold back those that still wait.
        subject.edit(suspend=None, notAfter=stamp(int(simulation.world.now)))
    check(simulation.wait(900), history)
    faults = [step for step in history["steps"] if step[1] not in _DONE_TO_THE_FIRST]
    for neighbour, spec in zip(neighbours, history.get("neighbours", ()), strict=True):
        check(neighbour, {**history, "spec": spec, "steps": faults})
    return simulation


def failure_of(history, replay=replay, **options):
    try:
        replay(history, **options)
    except AssertionError as error:
        return str(error) or repr(error)
    return None


def shrink(history, failure_of=failure_of, **options):
    """Leave out every step that the failure does not need. The others keep their times where they must."""
    for index in reversed(range(len(history["steps"]))):
        before, (step, *after) = history["steps"][:index], history["steps"][index:]
        in_place = [[round(step[0] + after[0][0], 2), *after[0][1:]], *after[1:]] if after else []
        for steps in (before + after, before + in_place):
            if failure_of({**history, "steps": steps}, **options):
                history = {**history, "steps": steps}
                break
    return history


def explain(history, failure_of=failure_of, **options):
    """None if the history keeps the promises; otherwise what breaks, and a short history that shows it."""
    if failure_of(history, **options) is None:
        return None
    short = shrink(history, failure_of, **options)
    return f"{failure_of(short, **options)}\nReplay it with:\nscripts/simulate --replay '{json.dumps(short)}'"
