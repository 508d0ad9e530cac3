"""The family of histories in which slots have a deadline, and Schedules pause themselves."""

from rig.simulation.observed.notices import add_notices
from rig.simulation.observed.rows import add_rows
from rig.simulation.observed.script import PARAMETERS

_FOLLOWED = ("job", "job", "awaited", "call")
_TEAM = {"team": "a"}


def deadlines(script):
    """`finishWithin` and `pauseAfterFailures`, beside a group, a follower, tries, pauses and failovers."""
    script.lasts(2, 1.3)
    is_followed, is_grouped = script.random() < 0.45, script.random() < 0.4

    def promises():
        within = {"finishWithin": script.pick("4m", "8m", "20m")}
        limit = {"pauseAfterFailures": script.pick(1, 2, 2, 3)}
        hook = script.hook("onFailure", "message", "message", "pagerduty", "pagerduty", "alertmanager")
        return script.action(*_FOLLOWED) | script.pick(within, limit, within | limit, within | limit) | hook

    policies = ("Allow", "Forbid") if is_followed else ("Allow", "Forbid", "Wait", "WaitLatest")
    spec = script.cadence(15, 15, 30) | promises() | PARAMETERS | script.maybe(0.2, {"catchUp": "All"})
    spec |= script.maybe(0.3, {"retry": {"attempts": 2, "delay": "300s", "maxDelay": "300s"}})
    script.cast("extract", spec | {"concurrencyPolicy": script.choice(policies)}, labels=_TEAM)
    promising = ["extract"]
    if is_followed:
        script.cast("report", {"after": ["extract"], **script.maybe(0.4, script.cadence(30)), **promises()})
        promising.append("report")
    if is_grouped:
        script.cast("team", {"selector": {"matchLabels": _TEAM}, "maxActive": 1})
        script.cast("vacuum", script.cadence(20) | script.action("job"), labels=_TEAM, conduct={"takes": 500})

    def fail():
        name, at = script.choice(promising), script.slot() / 2
        script.step(at, "next", name, "run", script.pick(1, 2, 3, 4, 6), {"fails": True})
        answers = ("lift", "lift", "retry", "retry", "sync", *("run_now", "try_out") * (name == "extract"))
        for _ in range(script.pick(1, 2, 3)):
            script.step(at := script.after(at, 1000, 2000, 2900), script.choice(answers), name)

    def linger():
        at, takes = script.slot(), script.pick(300, 700, 1400)
        script.step(at - 5, "next", script.choice(promising), "run", 1, {"takes": takes})
        if script.random() < 0.3:
            script.fault(at + script.pick(240, 480) - script.pick(2, 30))

    script.sometimes(
        4,
        *(fail, linger) * 3,
        lambda: script.pause(script.choice([*promising, *["team"] * is_grouped])),
        lambda: script.step(script.moment(), "cancel", script.choice(promising)),
    )
    add_notices(script)
    add_rows(script, 0.35)
    return script.done()
