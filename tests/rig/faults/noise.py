"""What a noisy tenant brings: each kind of object that could stop the operator or starve its neighbours."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import orjson

from basalt.api import names
from basalt.api.instant import stamp
from basalt.api.names import API_VERSION, Kind
from basalt.cluster.resources import KINDS
from basalt.sandbox.client import ApiError
from rig.eventually import eventually
from rig.faults.site import PATIENCE
from rig.schedules import RARELY
from rig.webhook import Answer, always, webhook_receiver

LARGE = 300
OVER_THE_SHARE = 220
"""With the other objects, this many large ones are more than a namespace may have."""
ROWS = [{"id": number, "tags": ["a", "b"], "note": "x" * 20} for number in range(4300)]
"""About 250 KiB as JSON."""
EXPECTED = {
    "far": "9999-12-31T23:59:59Z",
    "deep": "is nested more than 100 deep",
    "backfill-0": '"refused":',
    "not-found-0": "answered 404",
}
"""What the status of each culprit must say."""


def persist(request, *arguments):
    """Make a request through whatever the other lanes do to the API server."""

    def attempt():
        try:
            request(*arguments)
        except ApiError as error:
            assert error.status in (404, 409), error  # An earlier attempt has landed.
        except Exception as error:
            raise AssertionError(error) from error
        return True

    eventually(attempt, PATIENCE, 1)


def schedule(name, **spec):
    return {"apiVersion": API_VERSION, "kind": "Schedule", "metadata": {"name": name}, "spec": spec}


class Noise:
    def __init__(self, site, not_found, hanging):
        self._site, self._cluster, self._namespace = site, site.cluster, site.noisy
        self._not_found, self._hanging = not_found, hanging
        self.large = self._deadline = 0
        self._queue = {"name": "noise", "url": site.redis.url}

    def _path(self, name=None):
        return KINDS[Kind.SCHEDULE].path(self._namespace, name)

    def _create(self, name, **spec):
        persist(self._cluster.create, self._path(), schedule(name, **spec))

    def _kubectl(self, *arguments, stdin=None):
        """Unlike the rig's client, it reads objects of any depth."""
        return self._cluster.kubectl(f"--namespace={self._namespace}", *arguments, stdin=stdin).stdout

    def begin(self, seconds_for_large):
        """An emulated API server takes seconds over each large object, so their time is limited."""
        self._deadline = time.time() + seconds_for_large
        with ThreadPoolExecutor(2) as pool:
            self.large = sum(pool.map(self._create_large, range(LARGE)))
        for number in range(4):
            crons = [f"@every {seconds}s" for seconds in range(3601, 3617)]
            self._create(f"backfill-{number}", crons=crons, queue=self._queue)
        self._create("far", every="day", notBefore="9998-12-01T00:00:00Z", spread="36500d", queue=self._queue)
        payload = orjson.Fragment('{"deep":' + "[" * 1100 + "]" * 1100 + "}")
        deep = orjson.dumps(schedule("deep", every="day", queue={**self._queue, "payload": payload})).decode()
        eventually(lambda: self._kubectl("apply", "--server-side", "-f", "-", stdin=deep), PATIENCE, 1)
        persist(self._cluster.delete, f"/api/v1/namespaces/{self._site.doomed}")
        with ThreadPoolExecutor(2) as pool:
            # Once the calls that hang have the namespace's share, its other calls wait for room.
            list(pool.map(self._create_not_found, range(80)))
            list(pool.map(self._create_hanging, range(48)))
        for number in range(4):
            request = {names.BACKFILL: f"1970-01-01T00:00:00Z/{stamp(int(time.time()))}/all"}
            persist(
                self._cluster.patch, self._path(f"backfill-{number}"), {"metadata": {"annotations": request}}
            )

    def _create_large(self, number):
        if in_time := time.time() < self._deadline:
            queue = {**self._queue, "payload": {"number": number, "rows": ROWS}}
            self._create(f"large-{number}", **RARELY, queue=queue)
        return in_time

    def _create_hanging(self, number):
        http = {"url": f"{self._hanging}/{number}", "payload": {"text": "x" * (256 * 1024 - 20)}}
        self._create(f"hanging-{number}", every="1s", concurrencyPolicy="Allow", http=http)

    def _create_not_found(self, number):
        self._create(f"not-found-{number}", every="1s", http={"url": self._not_found})

    def unnamed(self):
        """The culprits whose status does not say what is wrong with them."""
        shown = self._kubectl(
            "get", "schedules", *EXPECTED, "-o", r'jsonpath={range .items[*]}{.status}{"\n"}{end}'
        )
        statuses = dict(zip(EXPECTED, shown.split("\n"), strict=False))
        unnamed = [name for name, words in EXPECTED.items() if words not in statuses[name]]
        if not any(line.get("object", "").startswith("hanging-") for line in self._logged("OverShare")):
            unnamed.append("hanging-*")
        if self.large >= OVER_THE_SHARE and not any(self._logged("leave no room")):
            unnamed.append("large-*")
        if self._site.doomed not in self._site.leader().get("/readyz")[1]:
            unnamed.append("the deleted namespace")
        return unnamed

    def _logged(self, words):
        for replica in self._site.operators.all:
            yield from (
                json.loads(line) for line in replica.log.read_text().split("\n")[:-1] if words in line
            )


@contextmanager
def noise(site):
    # It accepts no connection, so the kernel leaves each request unanswered.
    with webhook_receiver() as not_found, socket.create_server(("127.0.0.1", 0), backlog=4096) as hanging:
        always(not_found, Answer(404))
        yield Noise(site, not_found.url, f"http://127.0.0.1:{hanging.getsockname()[1]}")
