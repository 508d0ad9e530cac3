"""Where each receiver gets the cluster's name, and the severity, runbook and labels of `notices`."""

import json
import re
import time
from dataclasses import replace

import pytest

from basalt.actions.bodies import body_of
from basalt.api.actions.formats import CHATS, RECEIVERS, Format
from basalt.api.hooks import Hook
from basalt.api.notices import MAX_LABEL_VALUE, MAX_LABELS, MAX_RUNBOOK, OWN_LABELS
from basalt.api.reasons import Reason
from basalt.api.status.ledger import Failure, Routing
from basalt.api.status.run import Item
from basalt.core.launch import Accepted, Page
from rig.alertmanager import alertmanager
from rig.eventually import eventually
from rig.launches import launch_of

FAILURE = Failure(Reason.JOB_FAILED, "exit code 3", 1, "run")
RUNBOOK = "https://wiki.example/pay_out?a=1&b=2#top"
BILLING = Routing("eu-west", "warning", RUNBOOK, {"team": "billing"})
MARKUP = '`` <!channel> @everyone [go](https://x.example) *b* {{ .Labels }} "\\ Łódź'


def notice(routing=BILLING, url="http://hook", failure=FAILURE, **more):
    return launch_of({"http": {"url": url}}, origin=Hook.ON_FAILURE, failure=failure, routing=routing, **more)


def written(launch, chosen):
    http = launch.action.http.model_copy(update={"format": chosen})
    return json.loads(body_of(launch, http, chosen, "key").data)


def test_pagerduty_gets_each_in_its_own_field_under_the_same_key():
    launch = notice()
    event, plain = (written(each, Format.PAGERDUTY) for each in (launch, replace(launch, routing=None)))
    payload = event["payload"]

    assert (payload["severity"], payload["group"]) == ("warning", "eu-west")
    assert payload["custom_details"]["labels"] == {"team": "billing"}
    assert event["links"] == [{"href": RUNBOOK, "text": "Runbook"}]
    assert event["dedup_key"] == plain["dedup_key"]


def test_each_chat_gets_the_labels_as_text_and_the_runbook_as_a_link():
    slack, teams, discord = (written(notice(), each) for each in (Format.SLACK, Format.TEAMS, Format.DISCORD))
    card = teams["attachments"][0]["content"]

    assert [each["text"] for each in slack["blocks"][1:]] == [
        {"type": "plain_text", "text": "severity=warning, team=billing", "emoji": False},
        {"type": "mrkdwn", "text": f"Runbook: <{RUNBOOK.replace('&', '&amp;')}>", "verbatim": True},
    ]
    assert card["body"][1]["inlines"] == [{"type": "TextRun", "text": "severity=warning, team=billing"}]
    assert card["actions"] == [{"type": "Action.OpenUrl", "title": "Runbook", "url": RUNBOOK}]
    assert discord["content"].endswith(f"\n`severity=warning` `team=billing`\nRunbook: <{RUNBOOK}>")


@pytest.mark.parametrize("chosen", [Format.BASALT, *RECEIVERS])
def test_every_format_names_the_cluster(chosen):
    assert re.search("in cluster `?eu-west", json.dumps(written(notice(), chosen)))


@pytest.mark.parametrize("chosen", sorted(CHATS))
def test_a_recovery_names_the_cluster_and_no_runbook(chosen):
    said = json.dumps(written(notice(failure=None, recovered=True), chosen))

    assert "eu-west" in said and "Runbook" not in said


@pytest.mark.parametrize("chosen", sorted(CHATS))
def test_a_label_cannot_mention_link_or_format_in_a_chat(chosen):
    body = written(notice(Routing(labels={"team": MARKUP})), chosen)

    assert "everyone" in str(body) and not re.search(r"<|://|``", json.dumps(body))
    assert not re.search(r"[@*\[]", re.sub("`[^`]*`", "", body.get("text") or body.get("content", "")))


def test_no_label_replaces_one_of_an_alerts_own_even_from_a_status_that_was_edited():
    launch = notice(replace(BILLING, labels=dict.fromkeys(OWN_LABELS, "mine")), page=Page(7, 0, None))
    (alert,) = written(launch, Format.ALERTMANAGER)

    assert sorted(alert["labels"]) == OWN_LABELS and "mine" not in alert["labels"].values()


@pytest.mark.parametrize("filler", ["&", "://", "\N{COLLISION SYMBOL}"])
def test_the_longest_notice_of_a_group_is_within_each_receivers_limit_and_keeps_its_runbook(filler):
    labels = {f"n{number:062}": (filler * 128)[:MAX_LABEL_VALUE] for number in range(MAX_LABELS)}
    runbook = "https://a/".ljust(MAX_RUNBOOK, "&")
    failure = replace(FAILURE, reason=max(Reason, key=len), message="member, " * 2000, count=10**6)
    launch = notice(Routing("c" * 63, "critical", runbook, labels), failure=failure, item=Item("i" * 5000))
    launch = replace(launch, owner=replace(launch.owner, name="n" * 253, namespace="n" * 63))
    content = written(launch, Format.DISCORD)["content"]

    assert len(content) <= 2000 and content.endswith(f"<{runbook}>")
    assert all(len(each["text"]["text"]) <= 3000 for each in written(launch, Format.SLACK)["blocks"])
    assert len(json.dumps(written(launch, Format.TEAMS), ensure_ascii=False).encode()) < 28_000
    assert len(written(launch, Format.PAGERDUTY)["payload"]["summary"]) <= 1024


async def test_a_real_alertmanager_keeps_namesakes_apart_and_moves_an_alert(outside, webhook, tmp_path):
    def heard(receiver):
        calls = (each.json for each in webhook.requests if each.path.endswith(f"/{receiver}"))
        return sorted((each["commonLabels"]["cluster"], each["status"]) for each in calls)

    async def send(routing, *former, resolved_at=None):
        page = Page(None, since, resolved_at, former)
        launch = notice(routing, server.url, page=page, recovered=bool(resolved_at))
        assert isinstance(await outside.send(launch), Accepted)

    routes = {"billing": ['team="billing"', 'severity="warning"'], "search": ['team="search"']}
    with alertmanager(tmp_path, webhook.url, routes=routes) as server:
        since, staging = time.time() - 60, replace(BILLING, cluster_name="staging")
        await send(BILLING)
        await send(staging)
        eventually(lambda: heard("billing") == [("eu-west", "firing"), ("staging", "firing")])

        search = replace(BILLING, labels={"team": "search", "note": MARKUP})
        await send(search, replace(BILLING, until=time.time()))
        eventually(lambda: ("eu-west", "resolved") in heard("billing") and heard("search"))
        (moved,) = (each for each in server.firing() if each["labels"]["team"] == "search")
        assert (moved["labels"]["note"], moved["annotations"]["runbook_url"]) == (MARKUP, RUNBOOK)

        await send(search, resolved_at=time.time())
        eventually(lambda: heard("search") == [("eu-west", "firing"), ("eu-west", "resolved")])
        assert [each["labels"]["cluster"] for each in server.firing()] == ["staging"]
