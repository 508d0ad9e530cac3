"""A mypy plugin which checks that each piece of an object's state is changed only by its owner.

Outside its owner, a field cannot be assigned to, and a list, set or dict in it has a read-only type. The same
holds in any function that takes a `View`, so checks and sources of slots change nothing.
"""

from functools import partial

from mypy.nodes import TypeInfo
from mypy.plugin import Plugin
from mypy.types import CallableType, Instance, UnionType, get_proper_type

CORE = "basalt.core."
LIFECYCLE = "runs.lifecycle"
MEMORY = "basalt.core.state.Memory"
"""A subclass belongs to the folder that defines it."""

OWNERS = {
    "basalt.api.status.run.Run": {"*": LIFECYCLE},
    "basalt.api.status.summary.Counters": {"*": LIFECYCLE},
    "basalt.api.status.summary.Status": {
        "active waiting recent_runs history counters last_schedule_time last_successful_time": LIFECYCLE,
        "cadence time_zone next_run_time active_count": "status.summary",
        "suspended": "status.summary groups.rules",
        "recent_problems": "status.recent_problems",
        "conditions": "status.conditions takeover basalt.runtime",
        "observed_generation": "runs.obstacles takeover",
        "last_handled_run_now backfill requests paused_by": "requests",
        "groups": "groups",
        "holds_up": "order",
        "consecutive_failures": "runs.failed_slots",
        "self_paused": "requests.self_pause",
        "rows": "rows",
        "ledger": "takeover",
    },
    "basalt.api.status.ledger.Ledger": {
        "through next": "slots.cursor",
        "generation when": "slots.edits",
        "skips bad_slots unconfirmed": LIFECYCLE,
        "failed_slot": "runs.lifecycle takeover",
        "sequence": "turn takeover",
        "target": "targets.switching takeover",
        "pushed": "targets.queue",
        "resume finder": "targets.sweep",
        "outbox": "notices takeover",
        "quiet incident incidents routing former_routings": "notices",
        "claim paused_until signatures pause": "requests",
        "deferring never_seen source_uid source_generation source_spec": "cron_jobs",
        "replaces": "cron_jobs takeover",
        "calendar stood_for": "calendars",
        "record followed by_hand cadence since": "order",
        "unfinished": "rows",
        "duty": "duty",
        "writer": "basalt.runtime",
    },
    "basalt.core.state.State": {
        "launching maybe_sent calls": LIFECYCLE,
        "asked": "turn runs.replies",
        "rules": "decide",
        "asked_about unused": "rulebook",
        "handover new resuming": "state takeover",
        "saved unsaved written": "turn takeover basalt.runtime",
    },
}
"""By class and field, the modules or folders that may change it. A field that is left out is read-only."""

CALLERS = {
    "basalt.core.runs.lifecycle.end_unlaunched": "runs.unlaunched",
    "basalt.core.runs.lifecycle.withdraw": "slots.cursor",
    "basalt.core.slots.cursor.move": "slots.cursor targets.queue.marked groups.failures takeover",
}
"""Functions that would let any caller go round the one exit or the sources, and who may call them."""

_VIEWS = {"basalt.core.turn.View", "basalt.core.turn.TurnView", "basalt.core.runs.admission.Backlog"}
_READ_ONLY = {
    "builtins.list": "typing.Sequence",
    "builtins.set": "typing.AbstractSet",
    "builtins.dict": "typing.Mapping",
}


def _only_has_a_view(checker):
    function = checker.scope.top_level_function()
    if function is None or not isinstance(function.type, CallableType):
        return False
    types = map(get_proper_type, function.type.arg_types)
    taken = {each.type.fullname for each in types if isinstance(each, Instance)}
    return bool(taken & _VIEWS) and "basalt.core.turn.Turn" not in taken


def _objection(checker, owners):
    """Why the code that is being checked may not change something, if it may not."""
    places = [each if each.startswith("basalt.") else CORE + each for each in owners.split()]
    if not any(f"{checker.tree.fullname}.".startswith(f"{place}.") for place in places):
        return f"it belongs to {' and '.join(places) or 'no module'}"
    return "a function that takes a View changes nothing" if _only_has_a_view(checker) else None


def _read_only(checker, type_):
    found = get_proper_type(type_)
    if isinstance(found, UnionType):
        return UnionType([_read_only(checker, each) for each in found.items])
    if isinstance(found, Instance) and found.type.fullname in _READ_ONLY:
        return checker.named_generic_type(_READ_ONLY[found.type.fullname], list(found.args))
    return type_


def _check_field(name, owners, context):
    if (objection := _objection(context.api, owners)) is None:
        return context.default_attr_type
    if context.is_lvalue:
        context.api.fail(f"Cannot change {name}: {objection}", context.context)
        return context.default_attr_type
    return _read_only(context.api, context.default_attr_type)


def _check_call(name, owners, context):
    if objection := _objection(context.api, owners):
        context.api.fail(f"Cannot call {name}: {objection}", context.context)
    return context.default_return_type


class Ownership(Plugin):
    def get_attribute_hook(self, fullname):
        kind, _, field = fullname.rpartition(".")
        if kind in OWNERS:
            rows = OWNERS[kind].items()
            owners = next((owners for names, owners in rows if names == "*" or field in names.split()), "")
        elif kind.startswith(CORE) and self._is_memory(kind):
            owners = ".".join(kind.split(".")[2 : 4 if kind.startswith(f"{CORE}targets.") else 3])
        else:
            return None
        return partial(_check_field, f"{kind.rpartition('.')[2]}.{field}", owners)

    def _is_memory(self, kind):
        found = self.lookup_fully_qualified(kind)
        return found is not None and isinstance(found.node, TypeInfo) and found.node.has_base(MEMORY)

    def get_function_hook(self, fullname):
        if fullname in CALLERS or fullname.startswith(f"{CORE}{LIFECYCLE}."):
            return partial(_check_call, fullname.removeprefix(CORE), CALLERS.get(fullname, "basalt.core"))
        return None


def plugin(version):
    return Ownership
