"""Credentials are read again before the API server refuses them, from real files and a real exec plugin."""

import asyncio
import json
import ssl
import time
from contextlib import suppress
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from aiohttp import web

from basalt.cluster import client, credentials
from basalt.cluster.client import Api, ApiError, Login
from basalt.cluster.credentials import BEFORE_EXPIRY, REREAD
from basalt.cluster.informer import Informer
from basalt.cluster.lease import Lease
from basalt.cluster.resources import JOBS, KINDS
from basalt.cluster.store import Store
from basalt.cluster.watches import Watches
from basalt.sandbox.credentials import Credentials as Keys


@pytest.fixture
def clock(monkeypatch):
    """Only the client's."""
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(client, "time", clock)
    return clock


@pytest.fixture
def configure(server, tmp_path, monkeypatch):
    def configure(user, current="ours", **cluster):
        config = {
            "current-context": current,
            "contexts": [{"name": n, "context": {"cluster": "it", "user": n}} for n in ("ours", "other")],
            "clusters": [{"name": "it", "cluster": {"server": server.url, **cluster}}],
            "users": [{"name": "ours", "user": user}, {"name": "other", "user": {"token": "other"}}],
        }
        (tmp_path / "kubeconfig").write_text(json.dumps(config))

    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
    return configure


@pytest.fixture
async def connect():
    apis = []
    yield lambda login=None: apis.append(Api(login or Login(credentials.load))) or apis[-1]
    for api in apis:
        await api.close()


@pytest.fixture
def token_sent(server, monkeypatch):
    """Lets any reading that a request sets off come to its end, and gives the next request's token."""
    threads, thread = [], client.threading.Thread

    def note(**options):
        threads.append(thread(**options))
        return threads[-1]

    monkeypatch.setattr(client, "threading", SimpleNamespace(Thread=note, Lock=client.threading.Lock))

    async def token_sent(api):
        await api.get("/api")
        for each in threads:
            await asyncio.to_thread(each.join)
        await api.get("/api")
        return server.requests[-1].headers["Authorization"].removeprefix("Bearer ")

    return token_sent


async def test_a_rotated_token_reaches_the_lease_and_the_watches_with_no_refusal(
    server, configure, connect, clock, start, until, tmp_path, monkeypatch
):
    monkeypatch.setattr("basalt.cluster.kopf_thread.WATCH", 1)
    (token := tmp_path / "token").write_text("old")
    configure({"tokenFile": str(token)})
    login = Login(credentials.load)
    informers = [Informer(each, "a", None, Store(None)) for each in (*KINDS.values(), JOBS)]
    start(Watches(connect(login), informers, ["a"]).run())
    lease = Lease(connect(login), "a", "basalt", "us")
    start(lease.run(lambda: time.monotonic() + 60, lambda: None, lambda: asyncio.sleep(0)))

    def users_of(token):
        signed = [each for each in server.requests if each.headers["Authorization"] == f"Bearer {token}"]
        return {"watch" if "watch" in each.query else each.method for each in signed}

    await until(lambda: users_of("old") >= {"watch", "PUT"})
    token.write_text("new")
    clock.now += REREAD + 1
    await until(lambda: users_of("new") >= {"watch", "PUT"})


async def test_reading_again_keeps_the_context_and_the_connections(
    server, configure, connect, clock, token_sent
):
    configure({"token": "old"})
    api = connect()
    tls = api.login.credentials.tls
    configure({"token": "new"}, current="other")
    assert await token_sent(api) == "old"
    clock.now += REREAD + 1
    assert await token_sent(api) == "new"
    assert api.login.credentials.tls is tls


@pytest.fixture
def plugin(configure, tmp_path):
    """Sets what an exec plugin prints."""
    answer = tmp_path / "answer"
    kind = {"apiVersion": "client.authentication.k8s.io/v1"}
    configure({"exec": {**kind, "command": "cat", "args": [str(answer)]}})

    def plugin(token, lasts=None):
        status = {"token": token} if token else {}
        if lasts:
            status["expirationTimestamp"] = f"{datetime.fromtimestamp(time.time() + lasts, UTC):%FT%TZ}"
        answer.write_text(json.dumps({**kind, "kind": "ExecCredential", "status": status}))

    return plugin


@pytest.mark.parametrize("lasts", [90, 3600])
async def test_an_exec_plugin_is_run_again_just_before_its_expiry(plugin, connect, clock, token_sent, lasts):
    plugin("old", lasts)
    api = connect()
    plugin("new", lasts)
    clock.now += lasts - 2 * BEFORE_EXPIRY
    assert await token_sent(api) == "old"
    clock.now += BEFORE_EXPIRY + 1
    assert await token_sent(api) == "new"


async def test_an_exec_plugin_that_fails_costs_no_token_and_is_asked_again(
    plugin, connect, clock, token_sent
):
    plugin("old", 90)
    api = connect()
    plugin(None)
    clock.now += 61
    assert await token_sent(api) == "old"
    plugin("new")
    clock.now += 11
    assert await token_sent(api) == "new"
    plugin("not asked for, as the last one has no expiry")
    clock.now += 100 * REREAD
    assert await token_sent(api) == "new"


@pytest.fixture
def keys(tmp_path):
    """Two self-signed certificates."""
    for name in "ab":
        (tmp_path / name).mkdir()
    return [Keys(tmp_path / name, "") for name in "ab"]


async def test_a_renewed_client_certificate_is_taken_up(configure, connect, clock, until, keys, tmp_path):
    seen = []

    async def note(request):
        seen.append(request.transport.get_extra_info("ssl_object").getpeercert(binary_form=True))
        return web.json_response({"ok": True})

    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(keys[0].certificate, keys[0].key)
    tls.verify_mode = ssl.CERT_REQUIRED
    tls.load_verify_locations(keys[1].certificate)
    async with await asyncio.get_running_loop().create_server(
        web.Server(note), "127.0.0.1", 0, ssl=tls
    ) as at:
        cluster = {"server": f"https://127.0.0.1:{at.sockets[0].getsockname()[1]}"}
        cluster["certificate-authority"] = str(keys[0].certificate)
        users = [{"client-certificate": str(each.certificate), "client-key": str(each.key)} for each in keys]
        configure(users[0], **cluster)
        api = connect()
        first = api.login.credentials
        configure(users[1], **cluster)
        clock.now += REREAD + 1
        with suppress(ApiError):  # The server no longer takes the old one.
            await api.get("/api")
        await until(lambda: api.login.credentials is not first)
        await api.get("/api")
        await api.close()
    assert set(seen) == {ssl.PEM_cert_to_DER_cert(keys[1].certificate.read_text())}


async def test_a_replaced_ca_is_read_as_soon_as_the_old_one_fails(configure, connect, keys):
    async def answer(_):
        return web.json_response({"ok": True})

    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(keys[1].certificate, keys[1].key)
    loop = asyncio.get_running_loop()
    async with await loop.create_server(web.Server(answer), "127.0.0.1", 0, ssl=tls) as at:
        url = f"https://127.0.0.1:{at.sockets[0].getsockname()[1]}"
        configure({"token": "t"}, **{"server": url, "certificate-authority": str(keys[0].certificate)})
        api = connect()
        keys[0].certificate.write_bytes(keys[1].certificate.read_bytes())
        with pytest.raises(ApiError, match="certificate verify failed"):
            await api.get("/api")
        assert await api.get("/api") == {"ok": True}
        await api.close()
