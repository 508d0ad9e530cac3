"""The family of histories in which failed runs are tried again."""

from rig.simulation.observed.notices import add_notices
from rig.simulation.observed.rows import add_rows
from rig.simulation.observed.script import PARAMETERS

_FOLLOWED = ("job", "job", "awaited", "awaited", "call")
_TEAM = {"team": "a"}


def _retry(script):
    delay = script.pick(20, 60, 60, 200, 500)
    limit = delay * script.pick(1, 2, 3)
    return {"retry": {"attempts": script.pick(2, 3, 3, 4), "delay": f"{delay}s", "maxDelay": f"{limit}s"}}


def retries(script):
    """Tries beside overlap policies, a group, a follower, pauses, requests and failovers."""
    script.lasts(1.5, 2)
    is_followed, is_grouped = script.pick(
        (False, False), (False, False), (True, False), (False, True), (True, True)
    )
    policies = ("Allow", "Forbid") if is_followed else ("Allow", "Forbid", "Forbid", "Wait", "WaitLatest")
    spec = script.cadence(15, 30, 30) | script.action(*_FOLLOWED) | _retry(script) | PARAMETERS
    spec |= {"concurrencyPolicy": script.choice(policies), **script.hook("onFailure", "message", "pagerduty")}
    spec |= script.maybe(0.25, {"catchUp": "All"})
    script.cast("extract", spec, labels=_TEAM)
    retrying = ["extract"]
    if is_followed:
        script.cast("report", {"after": ["extract"], **script.action(*_FOLLOWED), **_retry(script)})
        retrying.append("report")
    if is_grouped:
        script.cast("team", {"selector": {"matchLabels": _TEAM}, "maxActive": 1})
        script.cast(
            "vacuum", script.cadence(10, 15) | script.action(*_FOLLOWED), labels=_TEAM, conduct={"takes": 120}
        )

    def fail(*after_that):
        """Runs fail from a slot on. Gives a moment at which a try is likely to be launched."""
        name, slot = script.choice(retrying), script.slot()
        script.step(slot - 5, "next", name, "run", script.pick(1, 1, 2, 3, 5), {"fails": True})
        for conduct in after_that:
            script.step(slot - 4, "next", name, "run", 1, conduct)
        delay = int(script.history["objects"][name]["spec"]["retry"]["delay"][:-1])
        return name, slot + 20 + delay * script.uniform(0.8, 1.25)

    def fail_over():
        _, at = fail()
        for _ in range(script.pick(1, 2)):
            script.fault(at - script.pick(0, 2, 10, 25))

    def hold():
        name, at = fail()
        script.step(at - 10, "pause", name)
        script.step(at + script.pick(30, 400, 2000), "resume", name)

    def ask():
        _, at = fail()
        script.step(at + script.pick(-10, 10), script.pick("cancel", "run_now"), "extract")

    def lose_a_node():
        script.step(script.slot() - 5, "next", "extract", "run", 1, {"lost": "fails"})

    script.sometimes(
        4, fail, fail, fail_over, fail_over, hold, ask, lose_a_node, lambda: fail({"takes": 900})
    )
    if not is_followed and script.random() < 0.3:
        script.step(fail()[1] - 30, "backfill", "extract", 2700)
    add_notices(script)
    add_rows(script, 0.35)
    return script.done()
