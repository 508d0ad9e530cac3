"""One ScheduleGroup on virtual time: what a run costs as the group grows, and as it spans more namespaces."""

from suite.results import Spoiled
from suite.scale import SLOTS, START, World, timed

from basalt.api.instant import stamp
from basalt.api.names import SharedKind
from basalt.core.launch import Accepted, Launch, Sent
from basalt.runtime.garbage import tune_garbage_collector

LIMIT = 3
NAMESPACES = 100
SHARED = {"database": "shared"}


class _Calls(World):
    """Members make HTTP calls, which cost a group the most: each place is written to status."""

    def __init__(self, namespaces):
        super().__init__()
        self.most_at_once, self._namespaces = 0, namespaces

    def namespace(self, number):
        return f"team-{number % self._namespaces}" if self._namespaces else "default"

    def settle(self):
        groups = self.controller.cache.groups
        groups.put_namespaces(dict.fromkeys(groups.namespaces_to_read(), SHARED), None)
        super().settle()

    def action(self, number):
        return {"http": {"url": "http://service"}}

    def carry_out(self, entry, state, effect):
        super().carry_out(entry, state, effect)
        if isinstance(effect, Launch):
            self.controller.answer(entry, state, effect, Sent(self.now))
            at_once = sum(isinstance(request, Launch) for _, _, request in self.requests)
            self.most_at_once = max(self.most_at_once, at_once)

    def answer(self, request):
        return super().answer(request) and Accepted(self.now)


def _measure(size, namespaces=0):
    """With no `namespaces`, the group has no namespaceSelector."""
    world = _Calls(namespaces)
    world.controller.cache.groups.serve("default")
    metadata = {"name": "all", "namespace": "default", "uid": "group", "generation": 1}
    metadata |= {"resourceVersion": "1", "creationTimestamp": stamp(world.now)}
    body = {"metadata": metadata, "spec": {"selector": {}, "maxActive": LIMIT}}
    if namespaces:
        body["spec"]["namespaceSelector"] = {"matchLabels": SHARED}
    world.controller.cache.object_stores[SharedKind.GROUP].put(body)
    loading, running = timed(world.load, size), 0
    for slot in range(1, SLOTS + 1):
        world.now = START + 60.0 * slot
        running += timed(world.launch) + timed(world.settle)
    if world.pushed.total() != size * SLOTS or world.most_at_once > LIMIT:
        raise Spoiled(f"{size} members: {world.pushed.total()} runs, up to {world.most_at_once} at once")
    return {"size": size, "µs to load": loading / size * 1e6, "µs for a run": running / size / SLOTS * 1e6}


def group(options, results, size, _):
    tune_garbage_collector()
    for each in (size // 50, size // 5, size):
        results.record("group", str(each), _measure(each))
    results.record("group", f"{size} in {NAMESPACES} namespaces", _measure(size, NAMESPACES))
