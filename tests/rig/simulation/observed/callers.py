"""Who makes each request of a history: one of two users with a command, or somebody with bare kubectl."""

from basalt.api import names
from basalt.api.instant import stamp
from basalt.api.signatures import KEYS, RESUMED, Signature
from rig.simulation.observed.record import Request

_CALLERS = ("alice", "bob", None)


def ask(subject, key, value, are_named, beside=None):
    """Set or remove one annotation. Each reason is written once, so that it tells which request was meant."""
    world, changes, manager = subject.world, {key: value, **(beside or {})}, "kubectl-annotate"
    user = _CALLERS[int(world.chance(f"caller {key}", 0, len(_CALLERS)))] if are_named else None
    reason = f"ticket {len(world.record.requests)}" if user else None
    if user and key == names.RUN_NOW:
        key, value, manager = names.RUN_CLAIMED, f"cli-{world.version}", names.FIELD_MANAGER
        changes = {key: value}
    if user:
        changes[KEYS[key if value else RESUMED]] = str(Signature(user, stamp(world.now), reason, value or ""))
    if user or subject.body["metadata"]["annotations"].get(key) != value:
        world.record.requests.append(Request(subject.name, world.now, key, value, user, reason))
    subject.annotate(changes, manager)
