"""A family of observed histories in which several namespaces share a group of the operator's own."""

from rig.simulation.observed.script import ACTIONS, HOUR

_IN, _OUT = {"db": "shared"}, {"db": "own"}
_MEMBERS = {"alpha": "shop", "bravo": "shop", "delta": "shop", "gamma": "billing", "kappa": "search"}


def teams(script):
    """One team has most of the members. Members hang and leave, and so do whole namespaces."""
    script.lasts(1.8, 0.8)
    names, phase = list(_MEMBERS), script.randrange(10)
    script.history["namespaces"] = {"shop": _IN, "billing": _IN, "search": script.pick(_IN, _IN, _OUT)}
    for name, namespace in _MEMBERS.items():
        spec = script.cadence(60, phase=phase) | ACTIONS[script.pick("job", "job", "job", "awaited", "call")]
        spec |= {"concurrencyPolicy": script.pick("Allow", "Forbid", "Wait")} | script.hook(
            "onFailure", "message"
        )
        script.cast(name, spec, namespace=namespace, conduct={"takes": script.pick(20, 100, 280)})
    shared = {"selector": {"matchLabels": {}}, "namespaceSelector": {"matchLabels": _IN}}
    script.cast(
        "platform", shared | {"maxActive": script.pick(1, 1, 2)} | script.hook("onFailure", "message")
    )

    def remove(name):
        script.step(at := script.moment(), "delete", name)
        script.step(script.after(at, 1, 300, 2500), "create", name)

    def relabel():
        namespace = script.pick("shop", "billing", "search")
        script.step(at := script.moment(), "label_namespace", namespace, _OUT)
        script.step(script.after(at, 30, 700, 4000), "label_namespace", namespace, _IN)

    odd = ({"takes": 5000}, {"takes": 5000}, {"fails": True}, {"lost": "fails"})
    script.sometimes(
        4,
        lambda: script.step(script.moment() / 2, "next", script.choice(names), "run", 1, script.choice(odd)),
        lambda: script.step(script.moment(), script.pick("run_now", "cancel"), script.choice(names)),
        lambda: script.step(script.moment(), "label", script.choice(names), {"team": "other"}),
        lambda: script.step(script.moment(), "backfill", script.choice(names), 2 * HOUR),
        lambda: remove(script.pick("platform", *names)),
        lambda: script.pause(script.pick("platform", "platform", *names)),
        relabel,
    )
    return script.done()
