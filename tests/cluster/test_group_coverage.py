"""A missing CRD means that there are no groups. A watch that fails means that they are unknown."""

import time

from basalt.api.names import SharedKind
from basalt.cluster.client import ApiError
from basalt.cluster.informer import Informer
from basalt.cluster.peers import Peers
from basalt.cluster.resources import GROUPS, JOBS, KINDS
from basalt.runtime.coverage import Coverage
from rig.simulation.by_hand import at, cluster, running
from rig.simulation.simulation import JOB


class Lease:
    term, namespace, name, acquired = None, "home", "basalt", "1"

    def __init__(self):
        self.annotations = {}


def test_members_wait_while_the_watch_is_refused_and_run_once_the_crd_is_gone():
    group = cluster({"selector": {"matchLabels": {"in": "x"}}, "maxActive": 1})
    for name in "abz":
        group.add(name, {"at": "01:00", "jobTemplate": JOB}).label(**{"in": "z" if name == "z" else "x"})
    controller, lease = group.wait(5).leader.controller, Lease()
    groups = Informer(GROUPS, None, None, controller.cache.object_stores[SharedKind.GROUP])
    others = [Informer(each, None, None, None) for each in (*KINDS.values(), JOBS)]
    coverage = Coverage([groups, *others], controller, lease, Peers(None, lease, [None], None))

    def fail(status):
        for informer in others:
            informer.prove(time.monotonic())
        groups.fail(ApiError(status, "no"))
        coverage.update()
        assert coverage.in_sync()

    fail(403)
    assert running(at(group, "01:05:00")) == ["z"]
    fail(404)
    assert running(group.wait(1)) == ["a", "b", "z"]
