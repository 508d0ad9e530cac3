"""Schedules that go on firing on a real node, whatever is done to the operator meanwhile."""

import time

from basalt.api.names import HANDED_OVER
from basalt.sandbox.node import BUSYBOX, REDIS_PORT, SERVERS
from rig.replica_pods import slowly_until
from rig.schedules import every_slot, seconds

FAULTS = "failed", "missed", "skippedOverlaps", "unknown"
NOTE_THE_SLOT = (
    f"{{ printf 'RPUSH ran %s\\r\\n' $BASALT_SCHEDULED_AT; sleep 1; }} | nc -w 30 {SERVERS} {REDIS_PORT}"
)


def _job(script):
    main = {"name": "main", "image": BUSYBOX, "command": ["sh", "-c", script]}
    return {
        "spec": {"backoffLimit": 0, "template": {"spec": {"restartPolicy": "Never", "containers": [main]}}}
    }


def _served_once(read, step, since):
    """Wait for the slots that are due by now, and check that each since that instant was served once."""
    now = time.time()
    if now - since < step:
        return
    slowly_until(lambda: max(read(), default=0) > now - step)
    slots = sorted(read())
    assert slots == every_slot(slots, step) and slots[0] <= since + step


class SteadyWork:
    """One Schedule sends a message every 2 s. One runs a Job every 30 s, whose container notes its slot."""

    def __init__(self, site):
        self.site, self._since = site, None

    def begin(self):
        """Create the Schedules, unless an earlier installation has left them."""
        if self._since is None:
            queue = {"name": self.site.stream("messages"), "url": self.site.cluster.sandbox.redis_url_in_pods}
            self.messages = self.site.create("messages", every="2s", catchUp="All", queue=queue)
            self.jobs = self.site.create(
                "jobs", every="30s", catchUp="All", concurrencyPolicy="Wait", jobTemplate=_job(NOTE_THE_SLOT)
            )
            for schedule in self.messages, self.jobs:
                schedule.condition("Ready")
            self._since = time.time()

    def goes_on(self):
        """Slots are being served, and none has been lost or repeated since the Schedules were created."""
        now = time.time()
        slowly_until(lambda: max(self.messages.message_slots(), default=0) > now)
        _served_once(self.messages.message_slots, 2, self._since)
        _served_once(
            lambda: [int(seconds(each)) for each in self.site.redis.lrange("ran", 0, -1)], 30, self._since
        )
        for schedule in self.messages, self.jobs:
            status = schedule.status()
            assert not any(status["counters"][name] for name in FAULTS), status


class HandedOver:
    """A CronJob for each minute, which a Schedule serves in its place."""

    def __init__(self, site):
        self._site = site
        self.path = f"/apis/batch/v1/namespaces/{site.namespace}/cronjobs/report"
        template = {"metadata": {"labels": {"app": "report"}}, **_job("true")}
        spec = {
            "schedule": "* * * * *",
            "suspend": True,
            "successfulJobsHistoryLimit": 60,
            "jobTemplate": template,
        }
        metadata = {"name": "report", "annotations": {HANDED_OVER: "true"}}
        site.cluster.create(self.path.removesuffix("/report"), {"metadata": metadata, "spec": spec})
        manifest = site.manifest("report") | {"spec": {"fromCronJob": {}}}
        site.cluster.create(site.path, manifest)

    def slots(self):
        """Those whose Job has succeeded, whether Basalt or the CronJob controller made it."""
        jobs = self._site.cluster.list(self._site.jobs_path, labelSelector="app=report")
        notes = [job["metadata"]["annotations"] for job in jobs if job["status"].get("succeeded")]
        return sorted(int(seconds(each["batch.kubernetes.io/cronjob-scheduled-timestamp"])) for each in notes)

    def delete(self):
        self._site.cluster.delete(f"{self._site.path}/report")
        self._site.cluster.delete(self.path)
