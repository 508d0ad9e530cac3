"""BullMQ's job schedulers, one for each due customer. They are spared the customers who are not due.

Making 100,000 takes minutes, so Redis's dump of them is kept. A sample loads it, and moves their next jobs to
its slot.
"""

import json
import math
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from suite import objects
from suite.queues import poll, timed_worker
from suite.results import say

from basalt.sandbox.programs import cache_folder, program
from rig.brokers import redis_server
from rig.eventually import eventually
from rig.workers import node_modules

TIMEOUT = 110
_DELAYED = "bull:work:delayed"
_MOVE = """
for _, id in ipairs(redis.call('ZRANGE', KEYS[1], 0, -1)) do redis.call('ZADD', KEYS[1], ARGV[1], id) end
"""


def dump(customers):
    path = cache_folder() / f"schedulers-{customers.due}-{customers.zone_count}.rdb"
    if not path.exists():
        say(f"making {customers.due:,} job schedulers")
        clocks = customers.clocks(time.time() - 3600)
        zones = json.dumps([(str(clock.tzinfo), f"{clock.minute} {clock.hour} * * *") for clock in clocks])
        with tempfile.TemporaryDirectory() as folder, redis_server(Path(folder)) as redis:
            command = [program("node"), Path(__file__).with_name("upsert.js"), redis.url, str(customers.due)]
            subprocess.run([*command, zones], env=os.environ | {"NODE_PATH": str(node_modules())}, check=True)
            redis.client.bgsave()
            eventually(Path(folder, "dump.rdb").exists, 120)
            shutil.move(Path(folder, "dump.rdb"), path)
    return path


def schedulers(customers, concurrency):
    """The figures until each job has left the delayed set, and until the worker has it."""
    size = customers.due
    with tempfile.TemporaryDirectory(prefix="basalt-benchmark-") as folder:
        shutil.copy(dump(customers), Path(folder, "dump.rdb"))
        with redis_server(Path(folder)) as redis:
            eventually(lambda: not redis.client.info("persistence")["loading"], 60)
            redis.client.config_set("appendonly", "yes")  # As a sandbox's Redis has.
            eventually(lambda: not redis.client.info("persistence")["aof_rewrite_in_progress"], 60)
            slot = math.ceil(time.time() + 5)
            score = slot * 1000 * 4096  # A delayed job's score is its time in milliseconds, times 4096.
            redis.client.eval(_MOVE, 1, _DELAYED, score)
            with timed_worker(redis.url, objects.names(size), slot, concurrency) as taken:
                queued = poll(lambda: size - redis.client.zcount(_DELAYED, 0, score), size, slot, TIMEOUT)
                return queued, taken()
