"""The cluster's own ranges are private wherever they lie. The guard is only asked, and nothing is dialled."""

import asyncio

import pytest

from basalt.api.reasons import Reason
from basalt.cluster.client import ApiError
from basalt.egress import Guard, Refusal
from basalt.egress.names import Answer
from basalt.runtime.egress.cluster_ranges import ClusterRanges

API_SERVICE = "/api/v1/namespaces/default/services/kubernetes"


class Cluster:
    """Serves `specs` by path, a list one item at a time, and answers any other path with `status`."""

    def __init__(self):
        self.specs, self.hosts, self.status = {}, {}, 403

    async def request(self, method, path, query):
        if path not in self.specs:
            raise ApiError(self.status, "no")
        if path == API_SERVICE:
            return {"spec": self.specs[path]}
        at, specs = int(query.get("continue", 0)), self.specs[path]
        return {"items": [{"spec": specs[at]}], "metadata": {"continue": specs[at + 1 :] and str(at + 1)}}

    async def closed(self, *addresses, configured=()):
        guard = Guard()
        await ClusterRanges(self, guard, configured).refresh()
        return [bool(guard.check("shop", address, address)) for address in addresses]


@pytest.fixture
def fake(monkeypatch):
    fake = Cluster()
    search = ["ops.svc.cluster.local", "svc.cluster.local", "cluster.local"]
    monkeypatch.setattr("basalt.egress.guard.search_domains", lambda: search)
    monkeypatch.setattr("basalt.egress.names.ask_system", fake.hosts.get)
    monkeypatch.setattr("socket.gethostname", lambda: "basalt-0")
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    return fake


@pytest.mark.parametrize("version", ["v1", "v1beta1"])
async def test_service_cidrs_are_exact(fake, version):
    fake.status = 404
    fake.specs[API_SERVICE] = {"clusterIPs": ["11.0.0.1"]}
    fake.specs[f"/apis/networking.k8s.io/{version}/servicecidrs"] = [
        {"cidrs": ["11.0.0.0/24"]},
        {"cidrs": ["12.0.0.0/24", "2600:1::/112"]},
    ]
    assert all(await fake.closed("11.0.0.255", "12.0.0.0", "2600:1::9", "::ffff:11.0.0.9"))
    assert not any(await fake.closed("8.8.8.8", "11.0.1.0", "2600:1::1:0"))


async def test_every_nodes_pod_ranges_count_and_a_malformed_one_hides_no_other(fake):
    fake.specs["/api/v1/nodes"] = [{"podCIDRs": ["bad", "11.1.0.0/24"]}, {}, {"podCIDRs": ["2600:2::/64"]}]
    assert await fake.closed("11.1.0.7", "2600:2::7", "11.1.1.7") == [True, True, False]


@pytest.mark.parametrize("source", ["api", "dns", "variable"])
@pytest.mark.parametrize(
    ("first", "last", "beyond"),
    [
        ("11.2.48.1", "11.2.63.255", "11.2.64.0"),
        ("11.0.0.1", "11.15.255.255", "11.16.0.0"),
        ("2600:3::1", "2600:3::f:ffff", "2600:3:0:1::"),
    ],
)
async def test_without_service_cidrs_the_kubernetes_service_marks_the_range(
    fake, monkeypatch, source, first, last, beyond
):
    if source == "api":
        fake.specs[API_SERVICE] = {"clusterIPs": [first]}
    elif source == "dns":
        fake.hosts["kubernetes.default.svc"] = Answer("kubernetes.default.svc.cluster.local", (first,))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", first if source == "variable" else "api.example.com")
    assert await fake.closed(last, beyond) == [True, False]


async def test_the_operators_own_addresses_mark_the_pod_ranges_unless_the_admin_names_them(fake):
    fake.hosts["basalt-0"] = Answer("basalt-0", ("11.4.3.2", "2600:4:0:1::2"))
    assert await fake.closed("11.4.200.1", "2600:4:0:2::9", "11.5.0.1") == [True, True, False]
    configured = ["11.4.0.0/20", "12.0.0.0/8"]
    assert await fake.closed("11.4.200.1", "11.4.9.1", "12.3.4.5", configured=configured) == [
        False,
        True,
        True,
    ]


async def test_no_address_passes_as_public_until_the_ranges_are_known(fake, monkeypatch):
    monkeypatch.setattr("basalt.egress.guard.TIMEOUT", 0.05)
    monkeypatch.setattr("basalt.runtime.egress.cluster_ranges.RETRY", 0.001)
    fake.status = 503
    guard = Guard(["10.0.0.0/8"])
    learning = asyncio.create_task(ClusterRanges(fake, guard, ["11.0.0.0/8"]).run())
    assert await guard.resolve("shop", "10.0.0.7") == ["10.0.0.7"]
    with pytest.raises(Refusal) as early:
        await guard.resolve("shop", "11.0.0.7")
    assert early.value.problem.reason is Reason.BACKEND_UNAVAILABLE
    fake.status = 403
    monkeypatch.setattr("basalt.egress.guard.TIMEOUT", 10)
    with pytest.raises(Refusal, match="private address"):
        await guard.resolve("shop", "11.0.0.7")
    learning.cancel()
