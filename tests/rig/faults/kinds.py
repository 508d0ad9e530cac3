"""Each kind of fault: how it is caused, how long it lasts and how it ends.

A lane's faults come one after another, and the lanes overlap. Each fault is handed its own random numbers.
"""

import itertools
import signal
import time
from collections import defaultdict

from basalt.cluster.lease import DURATION
from rig.eventually import eventually
from rig.faults.site import PATIENCE

AWAY = 120
LANES = {
    "replicas": {"sigterm": 24, "sigkill": 16, "sigstop": 10},
    "network": {"silent_watch": 10, "gone_410": 20, "throttled_429": 16, "broken_watch": 20},
    "redis": {"redis_restart": 22, "redis_hang": 18, "redis_out_of_memory": 20},
    "server": {"token_rotation": 10, "deletion_in_relist": 10, "api_restart": 3},
    "database": {"postgres_restart": 8, "postgres_lock": 8},
    "brokers": {
        "rabbitmq_restart": 5,
        "rabbitmq_alarm": 5,
        "sentinel_failover": 5,
        "sentinel_primary_dies": 5,
    },
}
"""How many of each there are when 200 faults are asked for. With `api_away` they come to 236."""
DELAY_HAND_OVER = {"silent_watch", "throttled_429", "token_rotation", "api_restart", "api_away"}
"""While one of these lasts, a standby may be unable or unfit to take the Lease."""


class Faults:
    def __init__(self, site, replicas):
        self._site = site
        self.survivor, *_ = site.operators.start(replicas)
        """Never ended, so that its memory shows what the whole run has left behind."""
        self.ended = set()
        """The replicas that were told to end."""
        self.hand_overs = defaultdict(list)
        """For each signal: when it was sent, and how long the hand-over took."""
        self.deleted = {}
        self.unclean_exits = []
        self._victims = itertools.count()

    def sigterm(self, random):
        leader = self._end_the_leader(signal.SIGTERM)
        if code := leader.process.wait(60):
            self.unclean_exits.append(f"{leader.log.name} exited with {code} on SIGTERM")
        self._replace(leader)

    def sigkill(self, random):
        self._replace(self._end_the_leader(signal.SIGKILL))

    def sigstop(self, random):
        leader, began = self._site.leader(), time.time()
        try:
            self._site.depose(leader, signal.SIGSTOP)
            time.sleep(max(began + DURATION - time.time(), 0) + random.uniform(0.5, 3))
        finally:
            leader.signal(signal.SIGCONT)

    def survivor_leads(self):
        return self._site.leader() is self.survivor

    def _end_the_leader(self, number):
        # The survivor may have taken the Lease since it was last looked at. Then a standby has to do.
        leader = self._site.leader()
        if leader is self.survivor:
            standby = next(each for each in self._site.operators.running if each is not leader)
            self.ended.add(standby)
            standby.signal(number)
            return standby
        self.ended.add(leader)
        self.hand_overs[number.name].append((time.time(), self._site.depose(leader, number)))
        return leader

    def _replace(self, replica):
        replica.kill()
        self._site.operators.spawn().wait_until_ready(PATIENCE)

    def silent_watch(self, random):
        self._site.proxy.silent = True
        time.sleep(random.uniform(14, 40))
        self._site.proxy.silent = False

    def gone_410(self, random):
        eventually(lambda: self._site.proxy.break_watches(410, "Expired"), PATIENCE)

    def broken_watch(self, random):
        eventually(lambda: self._site.proxy.break_watches(500, "InternalError"), PATIENCE)

    def throttled_429(self, random):
        self._site.proxy.throttled = random.choice([0.3, 0.7, 1])
        time.sleep(random.uniform(2, 8))
        self._site.proxy.throttled = 0

    def redis_restart(self, random):
        part = self._site.redis.part
        random.choice([part.kill, part.stop])()
        time.sleep(random.uniform(0, 4))
        part.start()
        eventually(lambda: not self._site.redis.client.info("persistence")["loading"], PATIENCE)

    def redis_hang(self, random):
        self._site.redis.part.signal(signal.SIGSTOP)
        time.sleep(random.uniform(2, 14))
        self._site.redis.part.signal(signal.SIGCONT)

    def redis_out_of_memory(self, random):
        self._site.redis.client.config_set("maxmemory", 1)
        time.sleep(random.uniform(2, 7))
        self._site.redis.client.config_set("maxmemory", 0)

    def rabbitmq_restart(self, random):
        self._site.brokers.restart_rabbitmq(random)

    def rabbitmq_alarm(self, random):
        self._site.brokers.block_rabbitmq(random)

    def sentinel_failover(self, random):
        self._site.brokers.fail_over(kill=False)

    def sentinel_primary_dies(self, random):
        self._site.brokers.fail_over(kill=True)

    def postgres_restart(self, random):
        self._site.rows.restart(random)

    def postgres_lock(self, random):
        self._site.rows.lock(random)

    def token_rotation(self, random):
        self._site.account.rotate()

    def deletion_in_relist(self, random):
        site, name = self._site, f"deleted-{next(self._victims)}"
        site.stream(name)
        # Redis may be down in its own lane, so status has to say that the Schedule is being served.
        eventually(lambda: site.cluster.get(site.path(name))["status"]["lastScheduleTime"], PATIENCE, 0.5)
        self.deleted[name] = site.delete_during_a_relist(name)

    def api_restart(self, random):
        self._take_the_api_server_away(random, 0)

    def api_away(self, random):
        self._take_the_api_server_away(random, AWAY)

    def _take_the_api_server_away(self, random, seconds):
        server = self._site.cluster.sandbox.api_server
        random.choice([server.kill, server.stop])()
        time.sleep(seconds)
        server.start()
