"""A webhook receiver on loopback, in a thread, that records what it gets and answers as it is told."""

import json
import ssl
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HELD_AT_MOST = 240


@dataclass
class Answer:
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: bytes = b""
    delay: float = 0
    raw: bytes | None = None
    """Send these bytes in place of HTTP, and hang up."""


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes
    at: float

    @property
    def json(self):
        return json.loads(self.body)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        self.server.connections += 1
        with suppress(OSError):
            super().handle()

    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(Request(self.command, self.path, self.headers, body, time.monotonic()))
        answer = self.server.answers.pop(0) if self.server.answers else Answer()
        time.sleep(answer.delay)
        if answer.raw is not None:
            self.wfile.write(answer.raw)
            self.close_connection = True
            return
        self.send_response(answer.status)
        for name, value in {"Content-Length": len(answer.body), **answer.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def log_message(self, *_):
        pass


class Webhook(ThreadingHTTPServer):
    """Gives `answers` in order, and 200 after them."""

    request_queue_size = 512

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answers = []
        self.requests = []
        self.connections = 0


@contextmanager
def webhook_receiver(tls=None):
    """`tls` is what `brokers.private_ca` gives."""
    with Webhook() as server:
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(tls.certificate, tls.key)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class Held:
    """An answer that a webhook keeps back until `release` is called."""

    def __init__(self, answer):
        self._answer, self._released = answer, threading.Event()
        self.release = self._released.set

    def __getattr__(self, name):
        self._released.wait(HELD_AT_MOST)
        return getattr(self._answer, name)


class _Rule:
    def __init__(self, webhook, choose):
        self._webhook, self._choose = webhook, choose

    def pop(self, _):
        return self._choose(self._webhook.requests[-1])


def answer_by(webhook, choose):
    """Answer each request with `choose(request)`, so that a repeated run gets the same replies."""
    webhook.answers = _Rule(webhook, choose)


def always(webhook, answer):
    answer_by(webhook, lambda _: answer)


def keys(webhook):
    return [request.headers["Idempotency-Key"] for request in webhook.requests]


def page(*ids, cursor=None):
    """A reply to the http finder."""
    return Answer(body=json.dumps({"items": [{"id": each} for each in ids], "cursor": cursor}).encode())
