"""A marker in every Secret, URL and reply, every error provoked, and the marker in nothing that is shown."""

import json
import socket
from contextlib import ExitStack

from rig.brokers import private_ca, redis_server
from rig.postgres import running_postgres
from rig.schedules import served, until
from rig.webhook import Answer, always, webhook_receiver

MARKER = "zqmarkerzq"
BODY = MARKER.encode()
REFUSALS = {
    "denied": Answer(403, body=json.dumps({"__type": MARKER, "message": MARKER}).encode()),
    "broken": Answer(500, {"X-Why": MARKER}, BODY),
    "moved": Answer(302, {"Location": f"/{MARKER}"}, BODY),
    "phrase": Answer(raw=b"HTTP/1.1 400 " + BODY + b"\r\nContent-Length: 0\r\n\r\n"),
    "garbage": Answer(raw=BODY + b"\r\n\r\n"),
    "slow": Answer(500, body=BODY, delay=8),
}
BAD_PAGES = {
    "text": Answer(body=BODY),
    "shape": Answer(body=json.dumps({"items": MARKER}).encode()),
    "item": Answer(body=json.dumps({"items": [{"id": {MARKER: MARKER}}]}).encode()),
    "huge": Answer(body=BODY * 2**20),
}


class Traps:
    """Backends that fail, and sources that reach them through marked Secrets."""

    def __init__(self, site, stack, folder):
        self._site, self._stack, self._folder = site, stack, folder
        closed = stack.enter_context(socket.socket())
        closed.bind(("127.0.0.1", 0))
        self._closed = closed.getsockname()[1]
        self._tls = stack.enter_context(webhook_receiver(private_ca(folder))).server_port
        self._urls = {}
        self.token = site.secret(
            "token", AWS_ACCESS_KEY_ID=MARKER, AWS_SECRET_ACCESS_KEY=MARKER, bad=f"a\n{MARKER}"
        )

    def store(self):
        self._site.secret("urls", **self._urls)

    def _source(self, url):
        key = f"url-{len(self._urls)}"
        self._urls[key] = url
        return {"urlFrom": {"name": "urls", "key": key}}

    def _answering(self, answer):
        server = self._stack.enter_context(webhook_receiver())
        always(server, answer)
        return server.server_port

    def _unusable(self, secure_url):
        return {
            "no-key": {"urlFrom": {"name": "urls", "key": "absent"}},
            "no-url": self._source(MARKER),
            "scheme": self._source(f"{MARKER}://{MARKER}:{MARKER}@127.0.0.1:{self._closed}/{MARKER}"),
            "port": self._source(secure_url.format(MARKER)),
            "ca": {**self._source(secure_url.format(self._closed)), "caFrom": self.token},
            "closed": self._source(secure_url.format(self._closed)),
        }

    def web(self, answers, login=f"{MARKER}:{MARKER}@", path=f"{MARKER}?key={MARKER}"):
        address = f"{login}127.0.0.1:{{}}/{path}"
        return {
            **self._unusable(f"https://{address}"),
            "tls": self._source(f"https://{address}".format(self._tls)),
            **{
                name: self._source(f"http://{address}".format(self._answering(answer)))
                for name, answer in answers.items()
            },
        }

    def redis(self):
        locked = self._stack.enter_context(redis_server(self._folder / "locked", "--requirepass", "other"))
        full = self._stack.enter_context(
            redis_server(self._folder / "full", "--requirepass", MARKER, "--maxmemory", "1")
        )
        address = f":{MARKER}@127.0.0.1:{{}}"
        return {
            **self._unusable(f"rediss://{address}"),
            "tls": self._source(f"rediss://{address}".format(self._tls)),
            "password": self._source(f"redis://{address}".format(locked.port)),
            "full": self._source(f"redis://{address}".format(full.port)),
            "database": self._source(f"redis://{address}/{MARKER}".format(full.port)),
            "garbage": self._source(f"redis://{address}".format(self._answering(REFUSALS["garbage"]))),
        }

    def postgres(self):
        server = self._stack.enter_context(running_postgres())
        logins = {
            **self._unusable(f"postgresql://{MARKER}:{MARKER}@127.0.0.1:{{}}/{MARKER}?sslmode=verify-full"),
            "password": self._source(server.url(user=MARKER, password=MARKER)),
            "database": self._source(server.url(database=MARKER)),
            "parameter": self._source(f"{server.url()}?sslmode={MARKER}"),
        }
        working = self._source(f"{server.url()}?application_name={MARKER}")
        marker = "current_setting('application_name')"
        return {
            **{name: {**source, "query": "select 1 as id"} for name, source in logins.items()},
            "quoted-row": {**working, "query": f"select {marker}::int as id"},
            "long-id": {**working, "query": f"select repeat({marker}, 100) as id"},
            "slow": {**working, "query": f"select {marker} as id from pg_sleep(60)", "timeout": "1s"},
            "function": {**working, "scanFunction": "public.absent"},
        }


def schedules(traps):
    call = {"attempts": 1, "timeout": "2s", "headersFrom": {"X-Token": traps.token}}
    calls = traps.web(REFUSALS)
    for name, source in calls.items():
        yield f"http-{name}", {"http": {**call, **source}}
    yield "http-header", {"http": {**calls["denied"], "headersFrom": {"X": {"name": "token", "key": "bad"}}}}
    sqs = {"driver": "sqs", "name": "q", "options": {"credentialsFrom": {"name": "token"}}}
    for name, source in traps.web({**REFUSALS, "text": BAD_PAGES["text"]}, "", f"{MARKER}/q").items():
        yield f"sqs-{name}", {"queue": {**sqs, **source}}
    for name, source in traps.redis().items():
        for driver in ("stream", "bullmq", "celery"):
            yield f"{driver}-{name}", {"queue": {"driver": driver, "name": "q", "task": "t", **source}}
    yield "hook", {"http": {**call, **calls["denied"]}, "onFailure": {"http": {**call, **calls["broken"]}}}


def reconcilers(traps, sink):
    rest = {"redispatch": {"http": {"url": sink}}, "onError": {"http": {"url": sink}}}
    for name, source in traps.web(REFUSALS | BAD_PAGES).items():
        find = {"http": {**source, "timeout": "2s", "headersFrom": {"X-Token": traps.token}}}
        yield f"find-{name}", {"find": find, **rest}
    for name, source in traps.postgres().items():
        yield f"postgres-{name}", {"find": {"postgres": source}, **rest}


def has_failed(status):
    runs = status.get("recentRuns", []) + status.get("waiting", [])
    return any(run.get("reason") for run in runs)


def test_no_error_shows_a_secret_a_url_or_a_reply(cluster, tmp_path):
    with ExitStack() as stack:
        sink = stack.enter_context(webhook_receiver())
        site = stack.enter_context(served(cluster, tmp_path, "--log-level=debug", replicas=1))
        traps = Traps(site, stack, tmp_path)
        specs = {"Schedule": dict(schedules(traps)), "Reconciler": dict(reconcilers(traps, sink.url))}
        traps.store()
        declared = {
            name: site.declare(kind, name, **spec) for kind in specs for name, spec in specs[kind].items()
        }

        def statuses():
            home = f"/apis/basalt.dev/v1/namespaces/{site.namespace}"
            found = cluster.list(f"{home}/schedules") + cluster.list(f"{home}/reconcilers")
            return {each["metadata"]["name"]: each.get("status", {}) for each in found}

        history = set()

        def all_have(quality):
            found = statuses()
            history.add(json.dumps(found, indent=0))
            assert not {name: status for name, status in found.items() if not quality(status)}
            return True

        def events():
            found = cluster.list(site.core("events"))
            assert not set(declared) - {each["involvedObject"]["name"] for each in found}
            return found

        until(lambda: all_have(lambda status: status.get("conditions")))
        for each in declared.values():
            each.annotate("basalt/run-now", "go")
        until(lambda: all_have(has_failed))
        until(lambda: "HookFailed" in json.dumps(declared["hook"].status()))

        (operator,) = site.operators.all
        shown = {
            "Events": json.dumps(until(events), indent=0),
            "status": "\n".join([*history, json.dumps(statuses(), indent=0)]),
            "metrics": operator.get("/metrics")[1],
            "log": operator.log.read_text(),
            "notices": "\n".join(each.body.decode() for each in until(lambda: sink.requests)),
        }
    assert "basalt_" in shown["metrics"]
    leaks = [
        (place, line) for place, text in shown.items() for line in text.split("\n") if MARKER in line.lower()
    ]
    assert not leaks
