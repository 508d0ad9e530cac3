"""The families of observed histories. Each casts a few objects, and draws what happens to them."""

from itertools import permutations

from rig.simulation.observed.deadlines import deadlines
from rig.simulation.observed.notices import add_notices
from rig.simulation.observed.retrying import retries
from rig.simulation.observed.script import ACTIONS, FIND, HOOKS, HOUR, PARAMETERS, Script, with_init_container
from rig.simulation.observed.teams import teams
from rig.simulation.simulation import JOB

_FOLLOWED = ("job", "job", "awaited", "call")
_ANY = (*_FOLLOWED, "message")
_POLICIES = ("Allow", "Forbid", "Forbid", "Wait", "WaitLatest")
_TEAM = {"labels": {"team": "a"}}
_SELECTOR = {"selector": {"matchLabels": _TEAM["labels"]}}


def _ask(script, name, *verbs):
    script.step(script.moment(), script.choice(verbs), name)


def _fail(script, name):
    """Runs fail, and someone may try to mend that."""
    at = script.moment()
    script.step(at, "next", name, "run", script.pick(1, 1, 1, 2, 4), {"fails": True})
    if script.random() < 0.6:
        script.step(script.after(at, 700, 1300, 2000), script.pick("retry", "run_now", "try_out"), name)


def _remove(script, name):
    at = script.moment()
    script.step(at, "delete", name)
    script.step(script.after(at, 1, 300, 2500), "create", name)
    return at


def _pair_one_way(cadences):
    """Whether the least frequent upstreams agree on which slots lie closest, with no tie."""
    slots = [[int(each) for each in spec["cron"].split()[0].split(",")] for spec in cadences]
    around = [[minute + hour for hour in (-60, 0, 60) for minute in each] for each in slots]
    fewest = min(map(len, slots))

    def closest(minutes, to):
        first, second = sorted(minutes, key=lambda each: abs(each - to))[:2]
        return None if abs(first - to) == abs(second - to) else first

    rounds = [
        [[closest(minutes, slot) for minutes in around] for slot in each]
        for each in slots
        if len(each) == fewest
    ]
    if any(None in needs for each in rounds for needs in each):
        return False
    shapes = [{tuple(need - needs[0] // 60 * 60 for need in needs) for needs in each} for each in rounds]
    return all(one == other for one, other in permutations(shapes, 2))


def order(script):
    """Both forms of `after`, behind upstreams with different phases and frequencies."""
    script.lasts(2.5, 1.2)
    upstreams = ["extract", "rates", "stock"][: script.pick(1, 2, 2, 2, 3)]
    while not _pair_one_way(cadences := [script.cadence(15, 30, 30, 30, 60) for _ in upstreams]):
        pass
    for name, cadence in zip(upstreams, cadences, strict=True):
        policy = {"concurrencyPolicy": script.pick("Allow", "Forbid")}
        conduct = {"takes": script.pick(20, 20, 20, 200, 200, 1300)}
        script.cast(name, cadence | script.action(*_FOLLOWED) | policy | PARAMETERS, conduct=conduct)
    own = script.maybe(0.5, script.cadence(20, 30, 60))
    spec = {
        "after": upstreams,
        **own,
        **script.action(*_ANY),
        **script.hook("onFailure", "message", "pagerduty"),
    }
    spec |= script.maybe(0.1, {"catchUp": "All"})
    if script.random() < 0.1:
        spec = {"after": upstreams, **own, **FIND, "redispatch": ACTIONS["message"]}
    elif script.random() < 0.25:
        spec = {key: value for key, value in spec.items() if key not in ("queue", "http")} | ACTIONS["job"]
        diamond = upstreams if len(upstreams) == 1 and not own else []
        script.cast("publish", {"after": ["report", *diamond], **script.action(*_ANY)})
    script.cast("report", spec, **_TEAM, **script.maybe(0.25, {"later": True}))
    if script.history["objects"]["report"].get("later"):
        script.step(script.uniform(60, HOUR), "create", "report")
    if script.random() < 0.3:
        script.cast("team", _SELECTOR)
    everyone = list(script.history["objects"])

    def by_hand():
        at = script.moment()
        for index, name in enumerate(upstreams):
            script.step(at + 3 * index, "run_now", name)

    def mend_around_a_pause():
        name, at = script.choice(upstreams), script.slot() - 20
        script.step(at, "next", name, "run", 1, {"fails": True})
        script.step(at := at + script.uniform(300, 1500), "pause", everyone[-1])
        script.step(at + 30, script.pick("retry", "run_now"), name)
        script.step(at + script.pick(10, 300), "resume", everyone[-1])

    def blink():
        at = script.slot() + script.uniform(2, 12)
        script.step(at, "pause", everyone[-1])
        script.step(at + script.pick(4, 250), "resume", everyone[-1])

    script.sometimes(
        5,
        blink,
        mend_around_a_pause,
        lambda: _remove(script, script.choice(everyone)),
        lambda: _fail(script, script.choice(upstreams)),
        lambda: _fail(script, script.choice(upstreams)),
        lambda: _ask(script, script.choice(upstreams), "run_now", "try_out", "retry", "cancel"),
        lambda: script.step(script.moment(), "next", script.choice(upstreams), "run", 1, {"takes": 2300}),
        lambda: script.pause(script.choice(everyone)),
        lambda: script.pause(everyone[-1]),
        lambda: script.step((slot := script.slot()) - 33, "skip", script.pick(*upstreams, "report"), slot),
        by_hand,
    )
    return script.done()


def seasons(script):
    """A daily follower and its upstream in two zones, across a change of the clocks."""
    script.history["start"] = script.pick("2027-03-26T00:00:00Z", "2027-10-29T00:00:00Z")
    script.lasts(72, 20)
    zones, hour = script.sample(("UTC", "Europe/Berlin"), 2), script.randrange(6, 12)
    script.cast("extract", {"cron": f"30 {hour} * * *", "timeZone": zones[0], **script.action(*_FOLLOWED)})
    own = {"cron": f"0 {hour + script.randint(-2, 3)} * * *", "timeZone": zones[1]}
    hook = script.hook("onFailure", "message")
    script.cast("report", {"after": ["extract"], **own, **script.action(*_ANY), **hook})
    script.sometimes(2, lambda: _fail(script, "extract"), lambda: script.pause("report"), lambda: None)
    return script.done()


def pods(script):
    """Init containers, sidecars, images that are slow or missing, and Pods and nodes that die."""
    script.lasts(2.5, 1)
    init = script.pick(None, None, "Never", "Always", "absent")
    spec = {
        **script.cadence(10, 15, 15, 30, 60),
        "jobTemplate": JOB if init == "absent" else with_init_container(init),
        "concurrencyPolicy": script.pick(*_POLICIES, "Replace"),
        **script.maybe(0.3, {"podStartTimeout": "5m"}),
        **script.maybe(0.2, {"stageAhead": "30s"}),
        **script.maybe(0.3, {"warnAfter": "25m"}),
        **script.hook("onFailure", "message", "pagerduty"),
    }
    script.cast("backup", spec)
    slow_start = {"init": script.pick(400, 1000, 2000)} if init in (None, "Never") else {"takes": 2000}
    odd = (slow_start, slow_start, {"stuck": True}, {"lost": "fails"}, {"lost": "recovers"}, {"takes": 2000})
    script.sometimes(
        4,
        *[lambda: script.step(script.moment(), "next", "backup", "run", 1, script.choice(odd))] * 3,
        lambda: _ask(script, "backup", "cancel", "run_now", "retry"),
        lambda: script.step(script.moment(), "refuse_pod_updates"),
    )
    if script.random() < 0.5:
        script.step(
            script.moment(), "next", "backup", "run", 1, script.pick({"pull": 800}, {"interrupted": True})
        )
    return script.done()


def making_up(script):
    """Backfills, catch-ups, retries and skips, beside slots that are on time."""
    script.lasts(2, 1)
    means = script.choice(_ANY)
    spec = {
        **script.cadence(10, 15),
        **ACTIONS[means],
        **({} if means == "message" else {"concurrencyPolicy": script.choice(_POLICIES)}),
        "catchUp": script.pick("Latest", "All"),
        **script.maybe(0.5, script.hook("onSuccess", "message", "call", "job")),
    }
    script.cast("billing", spec, conduct={"takes": script.pick(20, 130, 250)})
    hours = (1, 3, 3, 16) if means == "message" else (1, 3)

    def skip():
        slot = script.slot()
        script.step(slot + script.pick(-40, -2, 1.5), "skip", "billing", slot)
        if script.random() < 0.5:
            script.fault(slot - 3)

    script.sometimes(
        3,
        lambda: script.step(script.moment(), "backfill", "billing", script.choice(hours) * HOUR),
        lambda: script.step(script.moment() / 2, "outage", script.pick(1500, 4000)),
        lambda: _fail(script, "billing"),
        lambda: _ask(script, "billing", "retry", "cancel"),
        skip,
    )
    return script.done()


def limits(script):
    """A group's places, with members that hang, leave, and are deleted and made again."""
    script.lasts(2.2, 1)
    members, phase = ["alpha", "bravo", "delta"], script.randrange(10)
    for name in members:
        means = script.pick(*_FOLLOWED, "job", "job", "job", "message")
        policy = {} if means == "message" else {"concurrencyPolicy": script.choice(_POLICIES)}
        spec = script.cadence(30, 60, 60, phase=phase) | ACTIONS[means] | policy
        conduct = {"takes": script.pick(20, 100, 280)}
        script.cast(name, spec | script.hook("onFailure", "message"), conduct=conduct, **_TEAM)
    script.cast("team", _SELECTOR | {"maxActive": script.pick(1, 1, 2)})

    def remove():
        name = script.choice(members)
        script.step(_remove(script, name) + 3, "run_now", name)

    odd = ({"takes": 5000}, {"takes": 5000}, {"lost": "fails"}, {"lost": "recovers"}, {"stuck": True})
    script.sometimes(
        4,
        lambda: script.step(
            script.moment() / 2, "next", script.choice(members), "run", 1, script.choice(odd)
        ),
        lambda: _ask(script, script.choice(members), "run_now", "cancel"),
        lambda: script.step(script.moment(), "label", script.choice(members), {"team": "b"}),
        lambda: script.step(script.moment(), "backfill", script.choice(members), 2 * HOUR),
        lambda: script.step(script.slot() - 5, "slow_api", 60, 2),
        lambda: _remove(script, "team"),
        lambda: script.pause(script.pick("team", *members)),
        remove,
    )
    return script.done()


def crowd(script):
    """More members than places, with slots in quick succession and an API server that is slow to reply."""
    reply_time = script.pick(1, 3, 5, 70)
    script.lasts(0.06 if reply_time < 60 else 0.16, 0.05)
    for name in ("alpha", "bravo", "delta", "gamma", "kappa"):
        script.cast(name, script.cadence(1) | script.action("call", "awaited"), conduct={"takes": 2}, **_TEAM)
    script.cast("team", _SELECTOR | {"maxActive": 2})
    script.step(script.uniform(20, 50), "slow_api", script.eventful - 50, reply_time)
    return script.done()


def pauses(script):
    """Twins, of which one is paused by its group whenever the other is paused itself."""
    script.lasts(2.5, 0.6)
    spec = script.cadence(15, 20, 30) | {"catchUp": script.pick("Latest", "All")}
    if script.random() < 0.2:
        spec = {"cron": spec["cron"], **FIND, "redispatch": ACTIONS["message"]}
    else:
        spec |= script.action(*_ANY)
    script.cast("member", spec, twin="single", **_TEAM)
    script.cast("single", spec)
    script.cast("team", _SELECTOR, alsoPauses="single")
    script.sometimes(3, lambda: script.pause("team"))
    for _, _, _, *until in list(script.history["steps"]):
        if until and script.random() < 0.4:
            script.fault(until[0] - script.pick(2.5, 30.5), whole=True)
    return script.done(whole_faults=True)


def hooks(script):
    """Every kind of hook, on a Schedule or a Reconciler, with Jobs that fail or cannot start."""
    script.lasts(2, 1.3)
    means, spec = ("job", "job", "call", "message"), script.cadence(15, 20, 30)
    if script.random() < 0.35:
        spec |= FIND | {"redispatch": script.action("job", "message")}
        spec |= script.hook("onError", *means, "pagerduty") | script.hook("onRun", *means)
    else:
        spec |= script.action(*_FOLLOWED) | PARAMETERS
        spec |= script.hook("onFailure", *means) | script.hook("onSuccess", *means)
    script.cast("payout", spec, **_TEAM)
    if script.random() < 0.4:
        script.cast("team", _SELECTOR | script.hook("onFailure", *means))

    def trouble():
        name, role = script.choice(list(script.history["objects"])), script.pick("hook", "hook", "item")
        script.step(
            script.moment(), "next", name, role, script.pick(1, 3), {script.pick("stuck", "fails"): True}
        )

    asked = ("run_now",) if "find" in spec else ("run_now", "try_out")
    script.sometimes(4, trouble, lambda: _fail(script, "payout"), lambda: _ask(script, "payout", *asked))
    add_notices(script)
    return script.done()


def incidents(script):
    """Members and their group tell a pager or an Alertmanager, and either side restarts."""
    script.lasts(2, 1.3)
    receiver = script.pick("pagerduty", "pagerduty", "alertmanager")
    members, of_group = ["alpha", "bravo"][: script.pick(1, 2)], script.random() < 0.5
    script.history["alertmanagers"] = script.pick(1, 1, 2)
    for name in members:
        spec = script.cadence(15, 20, 30) | script.action(*_FOLLOWED) | PARAMETERS
        spec |= script.maybe(0.5, {"warnAfter": "5m"}) | ({} if of_group else {"onFailure": HOOKS[receiver]})
        script.cast(name, spec, **_TEAM)
    if of_group:
        script.cast("team", _SELECTOR | {"onFailure": HOOKS[receiver]})

    def hang():
        name, at = script.choice(members), script.slot() - 20
        script.step(at, "next", name, "run", 1, {"takes": 1500})
        script.step(at + 700, script.pick("cancel", "cancel", "delete", "retry"), name)

    script.sometimes(
        5,
        *[lambda: _fail(script, script.choice(members))] * 4,
        lambda: script.step(script.moment(), "restart", receiver, script.pick(5, 200)),
        lambda: script.step(script.moment(), "restart", receiver, script.pick(5, 200)),
        lambda: _ask(script, script.choice(list(script.history["objects"])), "delete"),
        lambda: script.pause(script.choice(members)),
        hang,
    )
    add_notices(script)
    return script.done()


def cron_jobs(script):
    """A CronJob that comes and goes, and is handed over and back."""
    script.lasts(2.5, 0.8)
    theirs = {
        "schedule": script.cadence(15, 20, 30)["cron"],
        "concurrencyPolicy": script.pick("Allow", "Forbid"),
    }
    spec = {"fromCronJob": {}, **script.hook("onFailure", "message"), "catchUp": script.pick("Latest", "All")}
    script.cast("backup", spec, cronJob=theirs, handedOver=script.random() < 0.7, **_TEAM)
    if script.random() < 0.25:
        script.cast("report", {"after": ["backup"], **script.action("job")})
    if script.random() < 0.25:
        script.cast("team", _SELECTOR)

    def absence():
        at = script.moment()
        script.step(at, "cron_job", "backup", "delete")
        script.step(script.after(at, 3, 320, 1500), "create_cron_job", "backup", script.random() < 0.8)

    def prune():
        at = script.moment()
        script.step(at, "delete", "backup")
        script.step(at + 200, "look", True)
        script.step(script.after(at, 400, 2000), "create", "backup")

    moves = ("hand_over", "hand_over", "hand_back", "hand_back", "turn_off")
    script.sometimes(
        5,
        *[lambda: script.step(script.moment(), "cron_job", "backup", script.choice(moves))] * 3,
        lambda: script.pause(script.pick("backup", list(script.history["objects"])[-1])),
        lambda: script.step((slot := script.slot()) - 33, "skip", "backup", slot),
        absence,
        prune,
    )
    return script.done()


def calendars(script):
    """The hours around a midnight, with a Calendar that is edited, deleted and made again."""
    script.history["start"] = "2027-03-01T22:00:00Z"
    script.lasts(3.5, 0.8)

    def days():
        return [day for day in ("2027-03-01", "2027-03-02") if script.random() < 0.35]

    script.history["calendar"] = days()
    spec = script.cadence(20, 30) | script.action(*_ANY) | script.hook("onFailure", "message", "pagerduty")
    script.cast("payroll", spec | {"calendar": "office", "catchUp": script.pick("Latest", "All")})

    def absence():
        at = script.moment()
        script.step(at, "calendar", None)
        script.step(script.after(at, 3, 320, 2500), "calendar", days())

    def blackout():
        at = script.moment()
        script.step(at, "outage", 2500)
        script.step(at + script.pick(100, 1000, 2300), "look", script.random() < 0.3)

    script.sometimes(
        4,
        lambda: script.step(script.moment(), "calendar", days()),
        lambda: script.pause("payroll"),
        absence,
        blackout,
    )
    return script.done()


FAMILIES = {
    each.__name__: each
    for each in (
        order,
        seasons,
        pods,
        making_up,
        limits,
        crowd,
        pauses,
        hooks,
        incidents,
        deadlines,
        cron_jobs,
        calendars,
        retries,
        teams,
    )
}


def generate(family, seed):
    return FAMILIES[family](Script(family, seed))
