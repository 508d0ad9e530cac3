"""The body of an HTTP call, in each format.

A receiver may refuse an Idempotency-Key that comes again with another body, so no clock goes into one.
Alertmanager is the exception, as it reads no such key and needs to know when an alert ends.
"""

import html
import json
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import orjson

from basalt.actions.message import body, payload
from basalt.actions.wording import as_code, as_text, as_unlinked_code, runbook, sentence, tags
from basalt.api.actions.formats import Format
from basalt.api.actions.http import Http
from basalt.api.instant import stamp
from basalt.api.status.ledger import Routing
from basalt.core.identity import digest
from basalt.core.launch import ALERT_LASTS, Launch

_SUPPRESS_EMBEDS = 4
_MAX_SLACK_SECTION = 3000
_MAX_DISCORD_CONTENT = 2000
_MAX_DISCORD_MESSAGE = 700
"""With the longest names and the longest runbook, a failure's message of this length still fits."""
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


def _plain(launch: Launch) -> list[str]:
    """The paragraphs for a chat's fields that are not parsed."""
    return [text for text in (sentence(launch, as_text), ", ".join(tags(launch, as_text))) if text]


def _slack(launch: Launch) -> _Json:
    # Slack shows the block, in which it parses nothing. `text` is for notifications, and for other chats.
    blocks = [
        {"type": "plain_text", "text": text[:_MAX_SLACK_SECTION], "emoji": False} for text in _plain(launch)
    ]
    lines = [sentence(launch, as_unlinked_code), " ".join(tags(launch, as_unlinked_code))]
    if url := runbook(launch):
        lines.append(f"Runbook: <{html.escape(url, quote=False)}>")
        blocks.append({"type": "mrkdwn", "text": lines[-1], "verbatim": True})
    return {
        "text": "\n".join(filter(None, lines)),
        "blocks": [{"type": "section", "text": block} for block in blocks],
        "unfurl_links": False,
        "unfurl_media": False,
    }


def _teams(launch: Launch) -> _Json:
    # A TextBlock would read Markdown, and a TextRun does not.
    blocks = [{"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": t}]} for t in _plain(launch)]
    card: _Json = {"type": "AdaptiveCard", "version": "1.2", "body": blocks}
    if url := runbook(launch):
        card["actions"] = [{"type": "Action.OpenUrl", "title": "Runbook", "url": url}]
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    return {"type": "message", "attachments": [attachment]}


def _discord(launch: Launch) -> _Json:
    def quote(text: str) -> str:
        return f"`{as_text(text)}`"

    content = sentence(launch, quote, _MAX_DISCORD_MESSAGE)
    link = f"\nRunbook: <{url}>" if (url := runbook(launch)) else ""
    for index, tag in enumerate(tags(launch, quote)):
        if len(content) + 1 + len(tag) + len(link) > _MAX_DISCORD_CONTENT:
            break
        content += f" {tag}" if index else f"\n{tag}"
    content = (content + link)[:_MAX_DISCORD_CONTENT]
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
    owner, routing = launch.owner, launch.routing or Routing()
    # The uid tells an object from a namesake in another cluster.
    number = f"-{launch.page.number}" if launch.page and launch.page.number else ""
    event: _Json = {"routing_key": key, "dedup_key": f"basalt-{digest(owner.uid, size=16)}{number}"}
    if launch.failure is None or launch.recovered:
        return {**event, "event_action": "resolve"}
    details = {
        "summary": sentence(launch, as_text)[:1024],
        "source": f"{owner.namespace}/{owner.name}",
        "severity": routing.severity or "error",
        "class": launch.failure.reason,
        "custom_details": _details(launch) | ({"labels": routing.labels} if routing.labels else {}),
    }
    if routing.cluster_name:
        details["group"] = routing.cluster_name
    if routing.runbook:
        event["links"] = [{"href": routing.runbook, "text": "Runbook"}]
    return {**event, "event_action": "trigger", "payload": details}


def _alert_labels(launch: Launch, routing: Routing) -> dict[str, str]:
    """They are the alert's identity, so they hold nothing that changes from one failure to the next."""
    owner, page = launch.owner, launch.page
    labels = {
        **(routing.labels or {}),
        "alertname": "BasaltNotice",
        "kind": owner.kind,
        "namespace": owner.namespace,
        "name": owner.name,
        "severity": routing.severity or "critical",
    }
    if routing.cluster_name:
        labels["cluster"] = routing.cluster_name
    if page and page.number:
        labels["incident"] = str(page.number)
    return labels


def _alert(launch: Launch, routing: Routing, is_over: bool) -> _Json:
    page, now = launch.page, int(time.time())
    ended = min(now - 1, int(routing.until or now), int((page and page.resolved_at) or now))
    # A resolved alert still says what it was about, as one from Prometheus does.
    about = replace(launch, routing=routing, recovered=launch.recovered and not launch.failure)
    annotations = {**_details(launch), "summary": sentence(about, as_unlinked_code)}
    if routing.runbook:
        annotations["runbook_url"] = routing.runbook
    return {
        "labels": _alert_labels(launch, routing),
        "annotations": annotations,
        "startsAt": stamp(min(ended, int(page.since)) if page else ended),
        "endsAt": stamp(ended if is_over else now + ALERT_LASTS),
    }


def _alertmanager(launch: Launch) -> list[_Json]:
    """The incident's alert, after the end of each alert that it had under other labels."""
    alerts = [_alert(launch, former, is_over=True) for former in (launch.page.former if launch.page else ())]
    alerts.append(_alert(launch, launch.routing or Routing(), _is_good_news(launch)))
    return list({frozenset(alert["labels"].items()): alert for alert in alerts}.values())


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
