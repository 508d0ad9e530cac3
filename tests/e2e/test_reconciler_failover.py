"""Reconcilers on two real replicas, whose leader is killed or frozen in mid-run."""

import asyncio
import shutil
import signal
import subprocess
from collections import Counter
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import pytest
import yaml

from basalt.sandbox.programs import cache_folder, program
from rig.brokers import redis_server, running
from rig.postgres import PASSWORD, running_postgres
from rig.schedules import served, until
from rig.webhook import Held, always, answer_by, page, webhook_receiver

EXAMPLE = Path(__file__).parents[2] / "examples/stuck-orders"


@pytest.fixture
def site(cluster, tmp_path):
    with served(cluster, tmp_path) as site:
        yield site


@pytest.fixture
async def shop():
    with running_postgres() as postgres:
        for name in ("schema.sql", "scan.sql", "strand.sql"):
            await postgres.execute((EXAMPLE / name).read_text())
        for role in ("shop", "sweeper"):
            await postgres.execute(f"alter role {role} password '{PASSWORD}'")
        yield postgres


@pytest.fixture
def broker(tmp_path):
    with redis_server(tmp_path / "redis") as server:
        yield server


@pytest.fixture
def handled(shop, broker, tmp_path):
    """Runs the example's worker. Gives a function that counts how often it has handled each order."""
    home = shutil.copytree(EXAMPLE / "worker", cache_folder() / "orders-worker", dirs_exist_ok=True)
    flags = ["--no-audit", "--no-fund", "--ignore-scripts", "--prefer-offline"]
    subprocess.run([program("npm"), "install", *flags], cwd=home, check=True)
    command = ["env", f"DATABASE_URL={shop.url(user='shop')}", f"REDIS_URL={broker.url}"]
    command += [program("node"), home / "worker.js"]
    log = tmp_path / "worker.log"
    with running("worker", command, tmp_path, lambda: "waiting for orders" in log.read_text()):
        yield lambda: Counter(
            int(line.split()[1]) for line in log.read_text().split("\n")[:-1] if line.startswith("order ")
        )


@asynccontextmanager
async def tripwire(port, jobs, trip):
    """The URL of a relay to Redis. Once, in place of passing on more than `jobs` jobs, it calls `trip`."""
    seen, armed = b"", True

    async def pump(reader, writer, watched):
        nonlocal seen, armed
        with suppress(ConnectionError):
            while data := await reader.read(65536):
                if watched and armed:
                    seen += data
                    if seen.count(b"orderId") > jobs:
                        armed = False
                        trip()
                        break
                writer.write(data)
        writer.close()

    async def relay(reader, writer):
        replies, requests = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(pump(reader, requests, True), pump(replies, writer, False))

    server = await asyncio.start_server(relay, "127.0.0.1", 0)
    try:
        yield f"redis://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    finally:
        server.close()


async def test_250_stranded_orders_are_handled_in_three_runs_though_the_leader_is_killed(
    shop, broker, handled, site
):
    hopeless = await shop.fetch("select id from orders where address is null order by id")
    assert len(hopeless) == 10
    assert await shop.fetch("select count(*), count(distinct tenant_id) from orders") == [(250, 3)]
    assert await shop.fetch("select count(*) from orders", user="shop") == [(0,)]
    killed = []

    def kill_the_leader():
        killed.append(site.operators.leader())
        killed[0].kill()

    def sweep_three_times(redis_url):
        site.secret("sweeper-db", url=shop.url(user="sweeper"))
        site.secret("redis", url=redis_url)
        spec = yaml.safe_load((EXAMPLE / "reconciler.yaml").read_text())["spec"]
        orders = site.declare("Reconciler", "stuck-orders", **spec)
        orders.ask()
        until(lambda: killed)
        # An order that failed is still stuck and its job is gone, so only the mark prevents a second one.
        until(lambda: any(order in handled() for (order,) in hopeless))
        return [orders.ended(1), orders.run(), orders.run()]

    async with tripwire(broker.port, 50, kill_the_leader) as url:
        runs = await asyncio.to_thread(sweep_three_times, url)

    assert not killed[0].events("reconciler:run")
    assert [run["outcome"] for run in runs] == ["Succeeded"] * 3
    assert [run["result"]["truncated"] for run in runs] == [True, True, False]
    assert [run["result"]["found"] for run in runs[:2]] == [100, 100]
    until(lambda: len(handled()) == 250)
    until(lambda: not broker.client.exists("bull:orders:wait", "bull:orders:active"))
    assert handled() == dict.fromkeys(range(1, 251), 1)
    assert await shop.fetch("select id from orders where status <> 'shipped' order by id") == hopeless
    assert await shop.fetch("select count(*), count(distinct tenant_id) from shipments") == [(240, 3)]


def test_a_leader_frozen_past_its_lease_does_not_go_on_sweeping(site):
    with webhook_receiver() as service, webhook_receiver() as handler:
        stale = Held(page("stale", cursor="more"))
        answer_by(service, lambda request: stale if "cursor" in request.path else page("a", cursor="a"))
        find = {"http": {"url": service.url, "timeout": "4m"}}
        sweeper = site.declare("Reconciler", "frozen", find=find, redispatch={"http": {"url": handler.url}})
        sweeper.ask()
        until(lambda: "cursor" in service.requests[-1].path)
        leader = site.operators.leader()
        leader.signal(signal.SIGSTOP)
        losses = len(leader.events("lease:lost"))
        always(service, page("a", "b"))
        assert sweeper.ended(1)["result"]["redispatched"] == 2

        always(service, page("c"))
        stale.release()
        leader.signal(signal.SIGCONT)
        until(lambda: len(leader.events("lease:lost")) > losses)
        assert sweeper.run()["outcome"] == "Succeeded"

        assert leader.alive
        assert sweeper.manual_runs()[0]["runId"] not in [
            line["runId"] for line in leader.events("reconciler:run")
        ]
        assert not [request for request in service.requests if "more" in request.path]
        calls = [(each.json["item"]["id"], each.headers["Idempotency-Key"]) for each in handler.requests]
        assert sorted(item for item, _ in set(calls)) == ["a", "b", "c"]
