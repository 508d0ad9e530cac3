"""RabbitMQ and a Redis behind Sentinel in the fault run: their Schedules, their faults and their promises.

RabbitMQ must get every slot at least once, always under the same id. Sentinel must get none twice. It may
lose only messages that the old primary acknowledged during a failover, as replication is asynchronous.
"""

import json
import time
from collections import defaultdict

from basalt.cluster.resources import SECRETS
from rig.brokers import redis_sentinel
from rig.eventually import eventually
from rig.faults.observer import epoch
from rig.rabbitmq import rabbitmq_server

AMQP, SENTINEL = "amqp", "sentinel"
UNREPLICATED = 2
"""For how long before a failover the replica may have been behind."""
PATIENCE = 120


class Brokers:
    def __init__(self, folder, stack):
        self.rabbitmq = stack.enter_context(rabbitmq_server(folder / "rabbitmq"))
        self.rabbitmq.declare(AMQP)
        self.sentinel = stack.enter_context(redis_sentinel(folder / "sentinel"))
        # Sentinel makes no second failover for twice this long.
        self.sentinel.client.execute_command("SENTINEL", "SET", "main", "failover-timeout", 5000)
        self.failovers = []

    def create_schedules(self, site, **spec):
        urls = {AMQP: self.rabbitmq.url, SENTINEL: f"redis+sentinel://127.0.0.1:{self.sentinel.port}/main"}
        site.cluster.create(SECRETS.path(site.namespace), {"metadata": {"name": "urls"}, "stringData": urls})
        for name, driver in (AMQP, "amqp"), (SENTINEL, "stream"):
            queue = {"driver": driver, "name": name, "urlFrom": {"name": "urls", "key": name}}
            site.schedule(name, queue=queue, **spec)
        return urls.keys()

    def restart_rabbitmq(self, random):
        part = self.rabbitmq.part
        random.choice([part.kill, part.stop])()
        time.sleep(random.uniform(0, 4))
        part.start()

    def block_rabbitmq(self, random):
        with self.rabbitmq.memory_alarm():
            time.sleep(random.uniform(3, 12))

    def _primary_and_replica(self):
        group = self.sentinel
        port = int(group.client.sentinel_master("main")["port"])
        return (group.first, group.second) if port == group.first.port else (group.second, group.first)

    def _is_whole(self):
        """Whether the replica follows the primary, and Sentinel would promote it."""
        _, replica = self._primary_and_replica()
        seen = [each for each in self.sentinel.client.sentinel_slaves("main") if each["port"] == replica.port]
        linked = replica.client.info("replication").get("master_link_status") == "up"
        return linked and seen[0].get("master-link-status") == "ok" and seen[0]["flags"] == "slave"

    def fail_over(self, *, kill):
        (old, new), began = self._primary_and_replica(), time.time()
        if kill:
            old.part.kill()
        else:
            self.sentinel.client.execute_command("SENTINEL", "FAILOVER", "main")
        eventually(lambda: self._primary_and_replica()[0] is new, PATIENCE, 0.05)
        self.failovers.append((began - UNREPLICATED, time.time() + 1))
        if kill:
            old.part.start()
        eventually(self._is_whole, PATIENCE)

    def count(self, tally, name, due, operators):
        """Returns whether the Schedule's counters must add up to its slots."""
        tally.slots[name] += len(due)
        if name == AMQP:
            self._count_messages(tally, due)
            return True
        slots = [
            epoch(fields["scheduledAt"]) for _, fields in self._primary_and_replica()[0].client.xrange(name)
        ]
        excused = self._acknowledged_in_a_failover(operators) - set(slots)
        tally.allowed["lost in a Sentinel failover"] += len(excused)
        tally.compare(name, set(due) - excused, slots)
        return not excused

    def _count_messages(self, tally, due):
        ids = defaultdict(list)
        for message in self.rabbitmq.take(AMQP):
            ids[epoch(json.loads(message.body)["scheduledAt"])].append(message.properties["message_id"])
        tally.allowed["repeated on RabbitMQ"] += sum(len(each) - 1 for each in ids.values())
        tally.compare(AMQP, due, list(ids))
        tally.complain(AMQP, "sent under two ids", [slot for slot, each in ids.items() if len(set(each)) > 1])

    def _acknowledged_in_a_failover(self, operators):
        return {
            epoch(line["scheduledAt"])
            for replica in operators.all
            for line in replica.events("run:ended")
            if line["object"] == SENTINEL
            and any(began <= epoch(line["time"]) <= ended for began, ended in self.failovers)
        }
