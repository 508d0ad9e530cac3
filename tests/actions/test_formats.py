"""The bodies that chats, pagers and plain services get."""

import asyncio
import json
import re
import time
from dataclasses import replace

import pytest
from pydantic import ValidationError

from basalt.actions.bodies import body_of
from basalt.api.actions.formats import PAGERS, RECEIVERS, Format
from basalt.api.actions.http import Http
from basalt.api.hooks import Hook
from basalt.api.instant import instant
from basalt.api.reasons import Reason
from basalt.api.schedule import ScheduleSpec
from basalt.api.status.ledger import Failure
from basalt.api.status.run import Item
from basalt.core.launch import ALERT_LASTS, Accepted, Page
from rig.alertmanager import alertmanager, service
from rig.eventually import eventually
from rig.launches import SLOT_TEXT, launch_of

OOM = Failure(Reason.JOB_FAILED, "OOMKilled in Pod p", 1, "run", exit_code=137, pod_reason="OOMKilled")
SAID = f"Schedule shop/digest, run for {SLOT_TEXT}: JobFailed: OOMKilled in Pod p"
MARKUP = "`` <!channel> <at>all</at> @everyone [go](https://x.example)\n# *b* \u202e"
KEY = {"name": "pager", "key": "routing-key"}


def notice(url, failure=OOM, **fields):
    return launch_of({"http": {"url": url, **fields}}, origin=Hook.ON_FAILURE, failure=failure)


def recovery(launch):
    return replace(launch, failure=None, recovered=True)


def written(launch, chosen):
    return json.loads(body_of(launch, launch.action.http, chosen, "key").data)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://hooks.slack.com/services/T0/B0/x", "slack"),
        ("https://HOOKS.slack.com:443/services/T0/B0/x", "slack"),
        ("https://hooks.slack.com/triggers/T0/1/x", "basalt"),
        ("https://hooks.slack.com.example.org/services/T0/B0/x", "basalt"),
        ("https://acme.webhook.office.com/webhookb2/a@b/IncomingWebhook/c/d", "teams"),
        ("https://prod-1.westus.logic.azure.com:443/workflows/a/triggers/manual/paths/invoke?sig=x", "teams"),
        (
            "https://a.b.environment.api.powerplatform.com/powerautomate/automations/direct/workflows/c",
            "teams",
        ),
        ("https://discord.com/api/webhooks/1/x?thread_id=2", "discord"),
        ("https://discord.com/api/webhooks/1/x/slack", "basalt"),
        ("https://events.eu.pagerduty.com/v2/enqueue", "pagerduty"),
        ("http://alertmanager.monitoring:9093/prefix/api/v2/alerts", "alertmanager"),
        ("http://billing/alerts", "basalt"),
        ("http://[", "basalt"),
    ],
)
def test_a_hook_gets_the_format_of_the_receiver_that_its_url_names(url, expected):
    assert Http(url=url).hook_format(url) == expected
    assert Http(url=url, format="raw").hook_format(url) == "raw"


def test_a_routing_key_needs_no_url():
    assert Http(format="pagerduty", keyFrom=KEY).url == "https://events.pagerduty.com/v2/enqueue"
    assert Http(keyFrom=KEY, urlFrom=KEY).url is None
    with pytest.raises(ValidationError, match="exactly one of url and urlFrom"):
        Http(format="slack")


def test_each_chat_gets_the_sentence_in_a_field_that_it_does_not_parse():
    launch = notice("http://chat", format="teams")
    slack, teams, discord = (written(launch, name) for name in (Format.SLACK, Format.TEAMS, Format.DISCORD))
    (attachment,) = teams["attachments"]

    assert slack["blocks"] == [
        {"type": "section", "text": {"type": "plain_text", "text": SAID, "emoji": False}}
    ]
    assert slack["text"] == written(launch, Format.BASALT)["text"] == discord["content"]
    assert (teams["type"], attachment["contentType"]) == (
        "message",
        "application/vnd.microsoft.card.adaptive",
    )
    assert attachment["content"]["body"] == [
        {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": SAID}]}
    ]
    assert discord["allowed_mentions"] == {"parse": []}


def test_a_flow_that_only_looks_like_one_for_teams_still_gets_the_tick():
    assert written(notice("http://flow"), Format.TEAMS).keys() >= {"attachments", "failure", "scheduledAt"}


@pytest.mark.parametrize("chosen", RECEIVERS)
def test_users_text_cannot_mention_link_or_format(chosen):
    failure = replace(OOM, message=MARKUP, pod_reason=MARKUP)
    body = written(replace(notice("http://chat", failure, format="teams"), item=Item(MARKUP)), chosen)
    marked_up = {Format.SLACK: "text", Format.DISCORD: "content"}.get(chosen)

    assert "everyone" in str(body)
    assert not re.search(r"<|://|``|\\n|\\u202e", json.dumps(body))
    if marked_up:
        assert not re.search(r"[@*#\[]", re.sub("`[^`]*`", "", body[marked_up]))


def test_the_longest_notice_is_within_each_receivers_limit():
    launch = replace(notice("http://chat", replace(OOM, message="&" * 400)), item=Item("&" * 5000))
    launch = replace(launch, owner=replace(launch.owner, name="n" * 253, namespace="n" * 63))

    assert len(written(launch, Format.DISCORD)["content"]) <= 2000
    assert len(written(launch, Format.SLACK)["blocks"][0]["text"]["text"]) <= 3000
    assert len(written(launch, Format.PAGERDUTY)["payload"]["summary"]) <= 1024


async def test_pagerduty_gets_one_incident_for_an_object_and_its_resolution(outside, webhook):
    launch = notice(webhook.url, keyFrom=KEY)
    assert (await outside.verify(launch)).reason is Reason.SECRET_UNUSABLE
    launch = notice(webhook.url, keyFrom=outside.secret("other", key="a" * 32 + "\n"))
    for each in (launch, recovery(launch)):
        await outside.send(each)
    trigger, resolve = (request.json for request in webhook.requests)

    assert resolve == {"routing_key": "a" * 32, "dedup_key": trigger["dedup_key"], "event_action": "resolve"}
    assert (trigger["event_action"], trigger["routing_key"]) == ("trigger", "a" * 32)
    assert (
        trigger["payload"].items() >= {"summary": SAID, "source": "shop/digest", "severity": "error"}.items()
    )
    assert trigger["payload"]["custom_details"]["exitCode"] == "137"


async def test_a_real_alertmanager_keeps_the_alert_firing_until_the_recovery(outside, webhook, tmp_path):
    with alertmanager(tmp_path, webhook.url) as server:
        launch = launch_of(
            {"http": {"urlFrom": outside.secret("am", url=server.url)}}, origin=Hook.ON_FAILURE, failure=OOM
        )
        for each in (replace(launch, failure=replace(OOM, reason=Reason.OVERDUE)), launch):
            assert isinstance(await outside.send(each), Accepted)
        await asyncio.sleep(1.5)
        (alert,) = server.firing()
        assert (alert["labels"]["name"], alert["annotations"]["reason"]) == ("digest", "JobFailed")
        assert isinstance(await outside.send(recovery(launch)), Accepted)
        eventually(lambda: webhook.requests[-1].json["status"] == "resolved")

        assert webhook.requests[0].json["status"] == "firing"
        assert server.firing() == []


async def test_reminders_reach_every_replica_of_a_real_alertmanager_and_outlast_a_restart(
    outside, webhook, tmp_path
):
    with alertmanager(tmp_path / "a", webhook.url) as one, alertmanager(tmp_path / "b", webhook.url) as other:

        async def remind(launch):
            for _ in range(2):
                assert isinstance(await outside.send(launch), Accepted)
            return [[alert["labels"]["incident"] for alert in each.firing()] for each in (one, other)]

        async with service([one, other]) as url:
            since = time.time() - 60
            first, second = (replace(notice(url), page=Page(number, since, None)) for number in (1, 2))
            assert await remind(first) == [["1"], ["1"]]
            one.part.restart()
            assert one.firing() == []
            assert await remind(first) == [["1"], ["1"]]
            (alert,) = one.firing()
            assert instant(alert["startsAt"]) == int(since)
            assert instant(alert["endsAt"]) <= time.time() + ALERT_LASTS
            await remind(second)

            resolved = replace(first, recovered=True, page=Page(1, since, time.time()))
            assert await remind(resolved) == [["2"], ["2"]]


async def test_a_call_is_made_only_to_a_receiver_that_it_is_for(outside, webhook):
    action = {"http": {"urlFrom": outside.secret("hook", url=webhook.url)}}
    receipt = await outside.send(launch_of(action, origin=Hook.ON_FAILURE, failure=OOM, formats=PAGERS))

    assert receipt.repeat
    assert not webhook.requests


async def test_a_plain_service_hears_of_no_recovery_and_a_run_never_gets_a_receivers_format(outside, webhook):
    assert isinstance(await outside.send(recovery(notice(webhook.url))), Accepted)
    assert not webhook.requests
    await outside.send(launch_of({"http": {"url": f"{webhook.url}/api/v2/alerts"}}))

    assert webhook.requests[0].json["scheduledAt"] == SLOT_TEXT


@pytest.mark.parametrize(("fields", "body"), [({"payload": {"n": 1}}, b'{"n":1}'), ({}, b"")])
async def test_raw_sends_the_payload_alone_with_the_tick_in_a_header(outside, webhook, fields, body):
    action = {"http": {"url": webhook.url, "format": "raw", **fields}}
    await outside.send(launch_of(action, parameters=(("city", "Łódź\r\nX: y"),)))
    (request,) = webhook.requests

    assert request.body == body
    assert json.loads(request.headers["Basalt-Tick"])["parameters"] == {"city": "Łódź\r\nX: y"}


@pytest.mark.parametrize(
    ("fields", "says"),
    [
        ({"http": {"url": "http://a", "format": "slack"}}, "only a hook"),
        ({"onFailure": {"http": {"url": "http://a", "format": "pagerduty"}}}, "needs keyFrom"),
        (
            {"onFailure": {"http": {"url": "http://a", "format": "slack", "keyFrom": KEY}}},
            "keyFrom means nothing",
        ),
        ({"onFailure": {"http": {"url": "http://a", "format": "slack", "payload": {}}}}, "remove payload"),
        ({"parameters": {"dry-run": "", "DRY_RUN": ""}}, "BASALT_PARAM_DRY_RUN"),
        ({"parameters": {"a b": ""}}, "a parameter's name"),
    ],
)
def test_a_format_or_parameter_that_cannot_work_is_refused(fields, says):
    with pytest.raises(ValidationError, match=says):
        ScheduleSpec.model_validate({"every": "hour", "http": {"url": "http://a"}, **fields})
