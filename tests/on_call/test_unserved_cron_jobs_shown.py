"""`basalt status` and the page show a handed-over CronJob that no Schedule serves."""

import json
import time
from urllib.parse import urlencode, urljoin
from urllib.request import urlopen

import pytest

from basalt.api.instant import stamp
from rig import scenes
from rig.browser import basalt_ui
from rig.eventually import eventually


@pytest.fixture
def pruned(room):
    """The CronJob `backup` has lost its Schedule. That of `dump` has other labels than its own."""
    for name in ("backup", "dump"):
        marks = {"annotations": {"basalt/handed-over": "true"}, "labels": {"team": "a"}}
        metadata = {"namespace": "shop", "name": name, "creationTimestamp": "2026-01-01T00:00:00Z", **marks}
        room.put({"kind": "CronJob", "metadata": metadata, "spec": {"suspend": True}})
    room.put(scenes.named(scenes.paused(), "shop/clock") | {"spec": {"fromCronJob": {"name": "dump"}}})


@pytest.mark.parametrize("selector", [(), ("-l", "team=a")])
def test_status_names_it_and_the_way_back(pruned, basalt, selector):
    out = basalt("status", *selector, code=1).stdout
    assert out.startswith("1 needs a person") and "basalt hand-back backup -n shop" in out
    assert "dump" not in out


def test_there_is_no_all_clear_just_after_an_apply_that_lacks_the_schedule(room, pruned, basalt):
    metadata = {"namespace": "shop", "name": "backup", "annotations": {"basalt/handed-over": "true"}}
    metadata["creationTimestamp"] = stamp(int(time.time()))
    room.put({"kind": "CronJob", "metadata": metadata, "spec": {"suspend": True}})
    assert "basalt hand-back backup -n shop" in basalt("status", code=1).stdout


def test_a_user_who_may_not_list_cron_jobs_still_gets_the_rest(room, pruned, basalt):
    room.refuse = lambda request: 403 if request.path.endswith("/cronjobs") else None
    assert "clock" in basalt("status").stdout


def test_the_page_has_a_row_for_it_that_can_be_opened(room, pruned):
    with basalt_ui(room.kubeconfig) as process:

        def ask(what, **query):
            with urlopen(urljoin(process.url, f"api/{what}?{urlencode(query)}"), timeout=20) as reply:
                return json.load(reply)

        (row,) = eventually(lambda: [each for each in ask("rows").get("rows", ()) if each.get("needs")])
        assert row["key"] == "CronJob/shop/backup"
        (concern,) = ask("object", key=row["key"])["concerns"]
        assert (concern["reason"], concern["steps"][-1]["command"]) == (
            "NoSchedule",
            "basalt hand-back backup -n shop",
        )
        assert row["key"] not in ask("day")["objects"]
