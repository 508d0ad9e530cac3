"""The body of an HTTP call, in each format.

A receiver may refuse an Idempotency-Key that comes again with another body, so no clock goes into one.
Alertmanager is the exception, as it reads no such key and needs to know when an alert ends.
"""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import orjson

from basalt.actions.message import body, payload
from basalt.actions.wording import as_code, as_text, as_unlinked_code, sentence
from basalt.api.actions.formats import Format
from basalt.api.actions.http import Http
from basalt.api.instant import stamp
from basalt.core.identity import digest
from basalt.core.launch import ALERT_LASTS, Launch

_SUPPRESS_EMBEDS = 4
_Json = dict[str, Any]


class Body(NamedTuple):
    data: bytes | None
    tick: str | None = None
    """For the header Basalt-Tick."""
    hangs_up: bool = False
    """Close the connection afterwards, or every call would reach the same replica behind a Service."""


def _is_good_news(launch: Launch) -> bool:
    return launch.recovered or launch.failure is None


def _basalt(launch: Launch, document: bytes | None) -> _Json:
    fields = body(launch, document, fired_at=launch.scheduled_at)
    if launch.failure:
        fields["text"] = sentence(launch, as_code)
    return fields


def _slack(launch: Launch) -> _Json:
    # Slack shows the block, in which it parses nothing. `text` is for notifications, and for other chats.
    block = {"type": "plain_text", "text": sentence(launch, as_text), "emoji": False}
    return {
        "text": sentence(launch, as_unlinked_code),
        "blocks": [{"type": "section", "text": block}],
        "unfurl_links": False,
        "unfurl_media": False,
    }


def _teams(launch: Launch) -> _Json:
    # A TextBlock would read Markdown, and a TextRun does not.
    run = {"type": "TextRun", "text": sentence(launch, as_text)}
    card = {"type": "AdaptiveCard", "version": "1.2", "body": [{"type": "RichTextBlock", "inlines": [run]}]}
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    return {"type": "message", "attachments": [attachment]}


def _discord(launch: Launch) -> _Json:
    content = sentence(launch, lambda text: f"`{as_text(text)}`")
    return {"content": content, "allowed_mentions": {"parse": []}, "flags": _SUPPRESS_EMBEDS}


def _details(launch: Launch) -> dict[str, str]:
    facts = {
        "scheduledAt": stamp(launch.scheduled_at),
        **(launch.failure.as_json() if launch.failure else {}),
    }
    return {
        key: as_text(str(value)) for key, value in facts.items() if value is not None and key != "message"
    }


def _pagerduty(launch: Launch, key: str) -> _Json:
    owner = launch.owner
    # The uid tells an object from a namesake in another cluster.
    number = f"-{launch.page.number}" if launch.page and launch.page.number else ""
    event = {"routing_key": key, "dedup_key": f"basalt-{digest(owner.uid, size=16)}{number}"}
    if launch.failure is None or launch.recovered:
        return {**event, "event_action": "resolve"}
    details = {
        "summary": sentence(launch, as_text)[:1024],
        "source": f"{owner.namespace}/{owner.name}",
        "severity": "error",
        "class": launch.failure.reason,
        "custom_details": _details(launch),
    }
    return {**event, "event_action": "trigger", "payload": details}


def _alertmanager(launch: Launch) -> list[_Json]:
    # The labels are the alert's identity, so they hold nothing that changes while it is open.
    owner, page, now = launch.owner, launch.page, int(time.time())
    labels = {
        "alertname": "BasaltNotice",
        "kind": owner.kind,
        "namespace": owner.namespace,
        "name": owner.name,
        "severity": "critical",
    }
    if page and page.number:
        labels["incident"] = str(page.number)
    ended = min(now - 1, int((page and page.resolved_at) or now))
    # A resolved alert still says what it was about, as one from Prometheus does.
    summary = sentence(replace(launch, recovered=False) if launch.failure else launch, as_unlinked_code)
    return [
        {
            "labels": labels,
            "annotations": {**_details(launch), "summary": summary},
            "startsAt": stamp(min(ended, int(page.since)) if page else ended),
            "endsAt": stamp(ended if _is_good_news(launch) else now + ALERT_LASTS),
        }
    ]


_WRITERS: dict[Format, Callable[[Launch], object]] = {
    Format.SLACK: _slack,
    Format.TEAMS: _teams,
    Format.DISCORD: _discord,
    Format.ALERTMANAGER: _alertmanager,
}


def _as_header(fields: _Json) -> str:
    return json.dumps(orjson.loads(orjson.dumps(fields)))  # As ASCII.


def body_of(launch: Launch, spec: Http, chosen: Format, key: str) -> Body:
    if chosen is Format.RAW:
        return Body(payload(launch, spec.payload), _as_header(launch.tick(launch.scheduled_at)))
    if chosen is Format.BASALT:
        fields = _basalt(launch, spec.payload)
        return Body(None, _as_header(fields)) if spec.method == "GET" else Body(orjson.dumps(fields))
    if chosen is Format.TEAMS and spec.format is None:
        # Any Power Automate flow has such a URL, and one that is not for Teams may read the tick.
        return Body(orjson.dumps(_basalt(launch, spec.payload) | _teams(launch)))
    document = _pagerduty(launch, key) if chosen is Format.PAGERDUTY else _WRITERS[chosen](launch)
    return Body(orjson.dumps(document), hangs_up=chosen is Format.ALERTMANAGER)
