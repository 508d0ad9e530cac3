"""Hosts resolve as in a Pod of the object's namespace. Nothing here sends a packet."""

import socket

import pytest

from basalt.egress import Guard, Refusal
from basalt.egress.search_list import SearchList, search_domains

HOSTS = {
    "db-rw.shop.svc.k8s.corp.": "10.96.0.11",
    "db-rw.shop.": "93.184.216.1",
    "redis-0.redis.shop.svc.k8s.corp.": "10.244.0.12",
    "redis.shared.svc.k8s.corp.": "10.96.0.13",
    "redis-0.redis.shared.svc.k8s.corp.": "10.244.0.14",
    "cache-0.cache.ops.svc.k8s.corp.": "10.244.0.15",
    "ledger.office.example.": "10.1.0.16",
    "api.example.com.": "93.184.216.34",
    "a.b.c.d.example.com.": "93.184.216.35",
    "a.b.c.d.example.com.office.example.": "10.1.0.17",
}


class Resolver:
    """The system resolver of an operator in the namespace `ops`."""

    search = ("ops.svc.k8s.corp", "svc.k8s.corp", "k8s.corp", "office.example")

    def __init__(self):
        self.asked = []
        self.failing = ()

    def getaddrinfo(self, name, *_, **__):
        self.asked.append(name)
        if name.endswith(self.failing):
            raise socket.gaierror(socket.EAI_AGAIN, "try again")
        for full in [name] if name.endswith(".") else [*(f"{name}.{d}." for d in self.search), f"{name}."]:
            if full in HOSTS:
                return [(socket.AF_INET, socket.SOCK_STREAM, 6, full[:-1], (HOSTS[full], 0))]
        raise socket.gaierror(socket.EAI_NONAME, "no such name")


@pytest.fixture(autouse=True)
def resolver(monkeypatch):
    resolver = Resolver()
    monkeypatch.setattr("basalt.egress.guard.search_domains", lambda: resolver.search)
    monkeypatch.setattr("socket.getaddrinfo", resolver.getaddrinfo)
    return resolver


@pytest.mark.parametrize(
    ("host", "address"),
    [
        ("db-rw", "10.96.0.11"),
        ("db-rw.shop", "10.96.0.11"),
        ("DB-RW.shop.svc", "10.96.0.11"),
        ("db-rw.shop.svc.k8s.corp", "10.96.0.11"),
        ("db-rw.shop.", "93.184.216.1"),
        ("redis-0.redis", "10.244.0.12"),
        ("redis-0.redis.shop", "10.244.0.12"),
        ("api.example.com", "93.184.216.34"),
        ("a.b.c.d.example.com", "93.184.216.35"),
    ],
)
async def test_a_host_means_what_it_means_to_a_pod_of_the_namespace(host, address):
    assert await Guard().resolve("shop", host) == [address]


@pytest.mark.parametrize(
    ("host", "advised", "entry", "address"),
    [
        ("redis.shared", "redis.shared.svc", "redis.shared.svc", "10.96.0.13"),
        ("redis.shared", "redis.shared.svc", "redis.shared", "10.96.0.13"),
        ("redis-0.redis.shared", "redis-0.redis.shared.svc", "*.shared.svc.k8s.corp", "10.244.0.14"),
        ("ledger", "ledger.office.example", "*.office.example", "10.1.0.16"),
    ],
)
async def test_a_short_name_that_leads_elsewhere_needs_an_entry(host, advised, entry, address):
    with pytest.raises(Refusal, match=f"--allow-destination {advised}$"):
        await Guard().resolve("shop", host)
    assert await Guard([entry]).resolve("shop", host) == [address]


async def test_the_operators_own_namespace_is_not_searched():
    with pytest.raises(Refusal, match="does not resolve"):
        await Guard(["*"]).resolve("shop", "cache-0.cache")


async def test_a_failure_of_cluster_dns_does_not_lead_to_a_public_host_of_the_same_name(resolver):
    guard = Guard()
    resolver.failing = ".k8s.corp."
    with pytest.raises(Refusal, match="does not resolve"):
        await guard.resolve("shop", "db-rw.shop")
    resolver.failing = ()
    assert await guard.resolve("shop", "db-rw.shop") == ["10.96.0.11"]


async def test_outside_a_cluster_a_public_host_needs_no_cluster_dns(resolver):
    resolver.search, resolver.failing = (), ".cluster.local."
    assert await Guard().resolve("shop", "api.example.com") == ["93.184.216.34"]


async def test_the_search_is_not_repeated_for_each_connection(resolver):
    guard = Guard()
    for _ in range(3):
        await guard.resolve("shop", "api.example.com")
    assert len(resolver.asked) == len(set(resolver.asked)) == 3


@pytest.mark.parametrize(
    ("text", "domain"),
    [
        ("search ops.svc.corp.internal svc.corp.internal corp.internal\n", "corp.internal"),
        ("search svc.svc.k8s svc.k8s k8s .\noptions ndots:5\n", "k8s"),
        ("# svc.old old\nsearch svc.office.example\n", "cluster.local"),
    ],
)
def test_the_cluster_domain_is_read_from_the_search_list(tmp_path, text, domain):
    (tmp_path / "resolv.conf").write_text(text)
    assert SearchList(search_domains(tmp_path / "resolv.conf")).cluster_domain == domain
