"""How long a sweep of 10,000 items from PostgreSQL to a Redis stream takes, and what memory it needs.

    python benchmarks/sweep.py [ROWS ...]

Each table is swept by a process of its own. After the timed runs it makes one whole pass over the table, in
runs of the same size and with the launches discarded, so that peak memory covers every row.
"""

import asyncio
import gc
import multiprocessing
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import redis
import uvloop

from basalt.actions.launcher import Launcher
from basalt.actions.outside import launchers
from basalt.actions.redis_queue import RedisQueue
from basalt.api.actions.action import Action
from basalt.api.finders.find import Find
from basalt.api.names import Kind
from basalt.api.status.run import Trigger
from basalt.core.identity import Owner
from basalt.core.launch import Accepted, Launch, Origin, Receipt, Sweep, Swept
from basalt.egress import Egress, Guard, Secrets
from basalt.runtime.launch.dispatch import JOB, Dispatcher
from basalt.runtime.sweeps.runner import Sweeps
from basalt.sandbox.servers import redis_server

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

ITEMS = 10_000
REPEATS = 5
TABLE = """
    drop table if exists orders;
    create table orders as
        select n % 100 as tenant_id, gen_random_uuid() as id, 'processing' as status
        from generate_series(1, {rows}) n;
    create index on orders (tenant_id, id) where status = 'processing';
    analyze orders;
"""
QUERY = "select tenant_id, id from orders where status = 'processing'"


async def no_secrets(namespace: str, name: str) -> None:
    return None


class Discarding(RedisQueue):
    def __init__(self) -> None:
        """It has no broker."""

    async def launch(self, launches: Sequence[Launch]) -> Sequence[Receipt]:
        return [Accepted(0.0)] * len(launches)


def peak_mib() -> float:
    """Not getrusage, whose figure includes the parent's."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


async def measure(rows: int, postgres_url: str, redis_url: str) -> str:
    egress = Egress(Guard(["127.0.0.1/32"]), Secrets(no_secrets))
    stream = launchers(egress, lambda: True)["stream"]
    find = Find.model_validate({"postgres": {"url": postgres_url, "query": QUERY}})
    action = Action.model_validate({"queue": {"name": f"orders-{rows}", "url": redis_url}})
    owner = Owner(Kind.RECONCILER, "shop", "stuck-orders", f"uid-{rows}")

    async def run(number: int, resume: str | None, launcher: Launcher) -> Swept:
        launch = Launch(owner, action, Origin.ITEM, number, f"run-{number}", Trigger.SCHEDULE, 0.0, "UTC")
        sweeps = Sweeps(Dispatcher({"stream": launcher, JOB: Discarding()}), egress)
        swept = await sweeps.reconcile(Sweep(launch, find, ITEMS, resume, 900, frozenset()))
        assert swept.result.error is None, swept.result
        return swept

    times = [(await run(n, None, stream)).result.duration_ms for n in range(1, REPEATS + 1)]
    with redis.Redis.from_url(redis_url) as client:
        assert client.xlen(f"orders-{rows}") == REPEATS * min(rows, ITEMS)

    turns: list[float] = []
    watcher = asyncio.create_task(watch_the_loop(turns))
    await run(REPEATS + 1, None, stream)
    watcher.cancel()

    swept = await run(0, None, Discarding())
    found = swept.result.found
    while swept.resume:
        swept = await run(0, swept.resume, Discarding())
        found += swept.result.found
    assert found == rows
    await egress.close()
    return (
        f"{rows:>9,} rows: first sweep {times[0]} ms, median {statistics.median(times)} ms, "
        f"longest turn of the event loop {max(turns) * 1000:.1f} ms of CPU, peak memory {peak_mib():.1f} MiB"
    )


async def watch_the_loop(turns: list[float]) -> None:
    while True:
        before = time.thread_time()
        await asyncio.sleep(0.001)
        turns.append(time.thread_time() - before)


def measure_alone(rows: int, postgres_url: str, redis_url: str) -> str:
    gc.freeze()  # As the operator does once it has started.
    return uvloop.run(measure(rows, postgres_url, redis_url))


def main() -> None:
    from rig.postgres import running_postgres

    with running_postgres() as postgres, tempfile.TemporaryDirectory() as folder:
        broker, redis_url = redis_server(Path(folder))
        try:
            broker.start()
            for rows in [int(word) for word in sys.argv[1:]] or [10_000, 1_000_000]:
                asyncio.run(postgres.execute(TABLE.format(rows=rows)))
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                    print(process.submit(measure_alone, rows, postgres.url(), redis_url).result(), flush=True)
        finally:
            broker.kill()


if __name__ == "__main__":
    main()
