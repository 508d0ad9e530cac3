"""No Secret value, URL credential, URL path or reply reaches a Problem or a log."""

import asyncio
import logging

import pytest

from basalt.sandbox.parts import free_port
from rig.launches import launch_of
from rig.webhook import Answer

MARKER = "s3cr3tmarker"
BYTES = MARKER.encode()
ANSWERS = [
    *(
        Answer(status, {"Set-Cookie": f"\\{MARKER}=;", "Location": f"/{MARKER}"}, BYTES)
        for status in (302, 401, 500)
    ),
    Answer(400, body=b'{"__type": "%b", "message": "%b"}' % (BYTES, BYTES)),
    Answer(raw=BYTES + b"\r\n\r\n"),
    Answer(raw=b"HTTP/1.1 500 %b\r\n%b\r\n\r\n" % (BYTES, BYTES)),
    Answer(raw=b"HTTP/1.1 500 x\r\nTransfer-Encoding: chunked\r\n\r\n%b\r\n" % BYTES),
    Answer(500, {"Content-Encoding": "gzip"}, BYTES),
]


@pytest.fixture
def provoke(outside, caplog, short_waits):
    """Send an action with `url` in a Secret, which must go wrong without a trace of the marker."""
    caplog.set_level(logging.DEBUG)
    count = iter(range(1000))

    async def send(kind, url, **fields):
        launch = launch_of({kind: {"urlFrom": outside.secret(f"s{next(count)}", url=url), **fields}})
        problem, receipt = await outside.verify(launch), await outside.send(launch)
        assert receipt.problem.message
        assert MARKER not in f"{problem} {receipt} {caplog.text}"

    return send


def bad_urls(scheme):
    return [
        MARKER,
        f"{MARKER}://{MARKER}",
        f"{scheme}://u:{MARKER}/x@127.0.0.1",
        f"{scheme}://[{MARKER}",
        f"{scheme}://127.0.0.1:{MARKER}",
        f"{scheme}://{MARKER}:{MARKER}@127.0.0.1:{free_port()}",
        f"{scheme}://127.0.0.1:{free_port()}/{MARKER}/q?{MARKER}",
    ]


async def test_http_gives_nothing_away(provoke, outside, webhook):
    fields = {"attempts": 1, "timeout": "500ms", "headersFrom": {"X-Key": outside.secret("key", key=MARKER)}}
    url = f"http://{MARKER}:{MARKER}@127.0.0.1:{webhook.server_port}/{MARKER}?{MARKER}"
    for answer in [*ANSWERS, Answer(delay=2)]:
        webhook.answers = [answer]
        await provoke("http", url, **fields)
    for bad in [*bad_urls("http"), url.replace("http", "https")]:
        await provoke("http", bad, **fields)
    await provoke("http", url, caFrom={"name": "key", "key": "key"})
    await provoke("http", url, headersFrom={"Authorization": {"name": "key", "key": "key"}})
    await provoke("http", url, headersFrom={"X-Key": outside.secret("lines", key=f"{MARKER}\n{MARKER}")})


async def test_sqs_gives_nothing_away(provoke, outside, webhook):
    outside.secret("aws", AWS_ACCESS_KEY_ID=MARKER, AWS_SECRET_ACCESS_KEY=MARKER, AWS_SESSION_TOKEN=MARKER)
    fields = {"driver": "sqs", "name": "q", "options": {"credentialsFrom": {"name": "aws"}}}
    entry = b'{"Failed": [{"Id": "0", "Code": "%b", "Message": "%b"}]}' % (BYTES, BYTES)
    for answer in [*ANSWERS, Answer(body=BYTES), Answer(body=entry), Answer(body=BYTES * 50_000)]:
        webhook.answers = [answer]
        await provoke("queue", f"{webhook.url}/{MARKER}/q", **fields)
    for bad in bad_urls("http"):
        await provoke("queue", bad, **fields)


async def test_redis_gives_nothing_away(provoke, broker):
    for bad in bad_urls("redis"):
        await provoke("queue", bad, name="q")
    for login in f"redis://:{MARKER}", f"redis://{MARKER}:{MARKER}", f"rediss://:{MARKER}":
        await provoke("queue", f"{login}@127.0.0.1:{broker.port}", name="q")
    broker.client.execute_command("ACL", "SETUSER", MARKER, "on", f">{MARKER}")
    await provoke("queue", f"redis://{MARKER}:{MARKER}@127.0.0.1:{broker.port}", name="q")


@pytest.mark.parametrize("login", ["", f":{MARKER}@"])
@pytest.mark.parametrize("reply", [b"-ERR %b\r\n", b"%b\r\n", b"+%b\r\n", b"*1\r\n+%b\r\n", b"+-%b\r\n"])
async def test_what_a_server_echoes_is_not_repeated(provoke, outside, login, reply):
    async def echo(reader, writer):
        while command := await reader.read(65536):
            writer.write(b"+PONG\r\n" if b"PING" in command else reply % BYTES)
        writer.close()

    async with await asyncio.start_server(echo, "127.0.0.1", port := free_port()):
        await provoke("queue", f"redis://{login}127.0.0.1:{port}", name="q")
        await outside.egress.close()


@pytest.mark.parametrize("scheme", ["amqp", "amqps", "sentinel", "sqs"])
async def test_celerys_other_brokers_give_nothing_away(provoke, outside, scheme):
    async def garble(reader, writer):
        await reader.read(65536)
        writer.write(b"\x01\0\0\0\0\0\x0c%b\xce\r\n" % BYTES)
        writer.close()

    fields = {"driver": "celery", "name": "q", "task": "t"}
    fields["options"] = {"masterName": "main"} if scheme == "sentinel" else {}
    async with await asyncio.start_server(garble, "127.0.0.1", port := free_port()):
        for bad in [*bad_urls(scheme), f"{scheme}://{MARKER}:{MARKER}@127.0.0.1:{port}"]:
            await provoke("queue", bad, **fields)
        await outside.egress.close()
