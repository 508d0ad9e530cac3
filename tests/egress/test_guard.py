"""The guard's verdicts. Nothing here sends a packet: names are answered from a table."""

import asyncio
import threading

import pytest

from basalt.api.reasons import Reason
from basalt.egress import Guard, Refusal
from basalt.egress.names import MAX_PER_NAMESPACE, Answer

API = ["10.96.0.1", "34.1.2.3"]
SENSITIVE = {
    "127.0.0.1": "127.0.0.1/32",
    "0.0.0.0": "0.0.0.0/32",
    "::1": "::1/128",
    "::": "::/128",
    "169.254.169.254": "169.254.169.254/32",
    "fe80::1": "fe80::1/128",
    "fd00:ec2::254": "fd00:ec2::254/128",
    "100.100.100.200": "100.100.100.200/32",
    "168.63.129.16": "168.63.129.16/32",
    "::ffff:127.0.0.1": "127.0.0.1/32",
    "64:ff9b::a9fe:a9fe": "169.254.169.254/32",
    "2002:7f00:1::": "127.0.0.1/32",
    "10.96.0.1": "10.96.0.1/32",
    "34.1.2.3": "34.1.2.3/32",
}


@pytest.fixture(autouse=True)
def dns(monkeypatch):
    table = {}
    monkeypatch.setattr("basalt.egress.guard.search_domains", list)
    monkeypatch.setattr("basalt.egress.names.ask_system", table.get)
    return table


def value_to_add(problem):
    assert problem.reason is Reason.DESTINATION_REFUSED
    return problem.message.partition("--allow-destination ")[2]


@pytest.mark.parametrize(
    ("host", "address"),
    [
        ("example.com", "93.184.216.34"),
        ("example.com", "64:ff9b::5db8:d822"),
        ("2600:1f14::7", "2600:1f14::7"),
        ("redis", "10.96.4.4"),
        ("redis.shop.svc", "10.96.4.4"),
        ("redis-0.Redis.shop.svc.cluster.local.", "fd12::4"),
    ],
)
def test_public_addresses_and_the_namespaces_services_are_open(host, address):
    assert Guard([], API).check("shop", host, address) is None


@pytest.mark.parametrize(
    ("host", "address", "canonical", "value"),
    [
        ("10.0.0.5", "10.0.0.5", None, "10.0.0.5/32"),
        ("db.corp.example", "100.64.0.9", None, "db.corp.example"),
        ("db.corp.example", "::ffff:192.168.0.1", None, "db.corp.example"),
        ("redis.bank.svc.cluster.local", "10.96.4.4", None, "redis.bank.svc"),
        ("redis.myshop.svc", "10.96.4.4", None, "redis.myshop.svc"),
        ("redis.shop.svc.example.com", "10.96.4.4", None, "redis.shop.svc.example.com"),
        ("alias", "10.96.4.4", "redis.bank.svc.cluster.local", "alias.shop.svc"),
    ],
)
def test_another_private_address_opens_with_the_value_that_the_refusal_names(host, address, canonical, value):
    assert value_to_add(Guard().check("shop", host, address, canonical)) == value
    assert Guard([value]).check("shop", host, address, canonical) is None


@pytest.mark.parametrize("address", SENSITIVE)
@pytest.mark.parametrize("host", ["own-service", "example.com"])
def test_a_sensitive_address_opens_only_by_cidr(host, address):
    assert value_to_add(Guard(["*"], API).check("shop", host, address)) == SENSITIVE[address]
    assert Guard([SENSITIVE[address]], API).check("shop", host, address) is None


@pytest.mark.parametrize(
    ("host", "address", "canonical"),
    [
        ("redis.bank.svc", "34.118.230.7", None),
        ("34.118.230.7", "34.118.230.7", None),
        ("redis.bank.svc", "11.0.0.7", None),
        ("redis-0.redis.bank.svc.cluster.local", "2600:1f14::7", None),
        ("11-0-0-7.shop.pod.cluster.local", "11.0.0.7", None),
        ("alias", "11.0.0.7", "redis.bank.svc.cluster.local"),
        ("alias.example.com", "11.0.0.7", "redis.bank.svc.cluster.local"),
    ],
)
def test_another_namespace_is_closed_though_its_addresses_look_public(host, address, canonical):
    value = value_to_add(Guard().check("shop", host, address, canonical))
    assert Guard([value]).check("shop", host, address, canonical) is None


def test_an_own_service_with_such_an_address_and_an_alias_of_a_public_host_are_open():
    assert Guard().check("shop", "redis", "34.118.230.7") is None
    assert Guard().check("shop", "pay.bank.svc", "93.184.216.34", "example.com") is None


def test_the_api_servers_service_is_closed_even_to_its_own_namespace():
    assert "API server" in Guard().check("default", "kubernetes", "10.96.0.1").message


def test_a_pattern_opens_only_what_it_matches():
    guard = Guard(["*.bank.svc.cluster.local"])
    assert guard.check("shop", "redis.bank.svc", "10.96.4.4") is None
    assert guard.check("shop", "redis.other.svc", "10.96.4.4")


@pytest.mark.parametrize("entry", ["redis://host", "host:6379", "10.0.0.0/33", ""])
def test_an_entry_that_could_never_match_is_refused(entry):
    with pytest.raises(ValueError, match="no host pattern"):
        Guard([entry])


@pytest.mark.parametrize(
    "host", ["2130706433", "127.1", "0x7f.0.0.1", "0177.0.0.1", "0x7f000001", "fe80::1%lo"]
)
async def test_an_odd_spelling_of_an_address_is_refused(host):
    with pytest.raises(Refusal, match="usual form"):
        await Guard(["0.0.0.0/0"]).resolve("shop", host)


async def test_a_short_name_is_the_objects_service_and_only_open_addresses_are_given(dns):
    dns["redis.shop.svc.cluster.local."] = Answer("redis.shop.svc.cluster.local", ("127.0.0.1", "10.96.4.4"))
    assert await Guard().resolve("shop", "redis") == ["10.96.4.4"]
    with pytest.raises(Refusal, match="does not resolve"):
        await Guard().resolve("bank", "redis")


async def test_localhost_opens_with_the_loopback_cidr():
    assert await Guard(["127.0.0.0/8"]).resolve("shop", "localhost") == ["127.0.0.1"]
    with pytest.raises(Refusal, match="loopback"):
        await Guard(["localhost"]).resolve("shop", "localhost")


async def test_an_api_server_that_is_known_by_name_is_closed_under_any_name(dns):
    dns["api.example.com"] = dns["other.example.com"] = Answer("lb.example.com", ("34.1.2.3",))
    with pytest.raises(Refusal, match="API server"):
        await Guard([], ["api.example.com"]).resolve("shop", "other.example.com")


async def test_slow_names_hold_up_no_other_namespace(monkeypatch):
    release = threading.Event()

    def ask(name):
        if name.startswith("slow"):
            release.wait(10)
        return Answer(name, ("93.184.216.34",))

    monkeypatch.setattr("basalt.egress.names.ask_system", ask)
    guard = Guard()
    slow = [asyncio.create_task(guard.resolve("a", f"slow{n}.example")) for n in range(MAX_PER_NAMESPACE + 9)]
    await asyncio.sleep(0)
    assert await guard.resolve("b", "quick.example") == ["93.184.216.34"]
    assert not any(each.done() for each in slow)
    release.set()
    assert all(await asyncio.gather(*slow))
