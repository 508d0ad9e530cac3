"""The page in real Chromium, and `basalt status`, against a real operator whose objects wait in every way."""

import json
import os
import re
import shlex
import subprocess
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from basalt.api.names import API_VERSION
from basalt.sandbox.parts import free_port
from rig.browser import CONTRAST, basalt_ui, chromium
from rig.operators import BASALT
from rig.schedules import RARELY, Declared, Site, every_slot, job_template, served, stamp, until
from rig.webhook import always, page, webhook_receiver

pytestmark = pytest.mark.stand_in_kubelet


def run(site, line):
    environment = os.environ | {"KUBECONFIG": str(site.cluster.kubeconfig)}
    command = [BASALT, *shlex.split(line, comments=True)[1:], "-n", site.namespace]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


def create(site, kind, name, **spec):
    declared = Declared(site, name, kind)
    body = {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name}, "spec": spec}
    site.cluster.apply(declared.path, body)
    return declared


def soon():
    return stamp(time.time() + 12)


@contextmanager
def waiting_objects(site):
    with webhook_receiver() as accounts:
        always(accounts, page(*map(str, range(200))))
        rows, nobody = {"http": {"url": accounts.url}}, f"127.0.0.1:{free_port()}"
        hangs, fails = job_template("exec sleep 600"), job_template("echo out of paper; exit 3")
        today = datetime.now(UTC).date()
        site.create(
            "reminders", every="1s", queue={"name": site.stream("reminders"), "url": f"redis://{nobody}"}
        )
        create(
            site, "Calendar", "office", publicHolidays=["DE-BY"], closed=[f"{today}/{today + timedelta(1)}"]
        )
        create(site, "ScheduleGroup", "db", selector={"matchLabels": {"uses": "db"}}, maxActive=1)
        legacy = {"metadata": {"name": "legacy"}, "spec": {"schedule": "0 0 1 1 *", "jobTemplate": fails}}
        site.cluster.create(f"/apis/batch/v1/namespaces/{site.namespace}/cronjobs", legacy)
        create(site, "Schedule", "legacy", fromCronJob={})
        in_db = {"labels": {"uses": "db"}}
        dump, vacuum = (site.create(name, in_db, **RARELY, jobTemplate=hangs) for name in ("dump", "vacuum"))
        site.create("extract", once=(slot := soon()), jobTemplate=hangs)
        site.create("report", once=slot, after=["extract"])
        site.create("payroll", every="hour", calendar="office")
        site.create("audit", **RARELY, calendar="exchange")
        site.create("invoices", once=soon(), retry={"attempts": 3, "delay": "30m"}, jobTemplate=fails)
        site.create("payout", every="2s", concurrencyPolicy="Forbid", pauseAfterFailures=1, jobTemplate=fails)
        site.create("digest", once=soon(), spread="10m", forEach=rows)
        site.create("renewals", once=soon(), forEach=rows)
        site.create("sync", every="15m")
        site.create("search", every="hour").annotate("basalt/paused-until", stamp(time.time() + 5 * 3600))
        orders = {"find": {"http": {"url": f"http://{nobody}"}}, "redispatch": {"jobTemplate": fails}}
        create(site, "Reconciler", "orders", **RARELY, **orders).ask()
        dump.ask()
        until(lambda: dump.status()["active"])
        vacuum.ask()
        yield


@pytest.fixture(scope="module")
def site(cluster, tmp_path_factory):
    """The operator's own namespace. It also serves that of `site.team`."""
    with (
        cluster.fresh_namespace() as team,
        served(cluster, tmp_path_factory.mktemp("operator"), f"--namespace={team}", replicas=1) as site,
        waiting_objects(site),
    ):
        site.team = Site(cluster, team, site.operators, site.redis)
        yield site


@pytest.fixture(scope="module")
def address(site):
    with basalt_ui(site.cluster.kubeconfig, "-n", site.namespace) as process:
        yield process.url


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("chromium")) as tab:
        yield tab
        assert not tab.errors


def row(site, name):
    return f'.row:has(a[title="{site.namespace}/{name}"])'


def test_retries_a_self_pause_and_a_closed_day_are_plain_in_the_list_and_in_status(tab, site, address):
    tab.open(address, height=1500)
    said = {
        "invoices": ("Retrying", "try 2 of 3 is due at"),
        "payout": ("Halted", "SelfPaused"),
        "payroll": ("Closed", "no slot today, as Calendar office closes"),
        "vacuum": ("Waiting", "ScheduleGroup db"),
    }
    for name, (state, words) in said.items():
        tab.shows(state, f"{row(site, name)} .badge")
        tab.shows(words, row(site, name))
    status = run(site, "basalt status").stdout
    for name, (state, words) in said.items():
        assert re.search(rf"(?m)^{state} +{name}\b.*{words}", status), status
    assert "handed over: legacy." in status and "Going out: digest at" in status


@pytest.mark.parametrize(
    ("waiter", "kind", "blocker", "heading", "content"),
    [
        ("vacuum", "ScheduleGroup", "db", "In line", "1 at once"),
        ("report", "Schedule", "extract", "Holds up", "Active"),
        ("payroll", "Calendar", "office", "Needed by", "Next closed days"),
        ("audit", "Calendar", "exchange", "Holds up", "The cluster has no Calendar"),
        ("legacy", "CronJob", "legacy", "Holds up", "0 0 1 1 *"),
    ],
)
def test_what_waits_links_to_what_it_waits_for_and_back(
    tab, site, address, waiter, kind, blocker, heading, content
):
    tab.open(address, height=1500)
    tab.click(f'{row(site, waiter)} .cause a[href^="#/{kind}/{site.namespace}/{blocker}"]')
    tab.shows(content, "main")
    tab.click(f'[aria-label="{heading}"] a.open[href^="#/Schedule/{site.namespace}/{waiter}"]')
    tab.shows(f"/ {waiter}", "h1")
    tab.shows(blocker, ".tied")


def test_a_slot_shows_its_progress_and_afterwards_its_counts(tab, site, address):
    tab.open(address, height=1500)
    tab.shows(" of 200", f"{row(site, 'digest')} .going")
    tab.click(f"{row(site, 'digest')} .open")
    until(lambda: 0 < tab.js("document.querySelector('.concern progress').position") < 1)
    tab.open(f"{address}#/Schedule/{site.namespace}/renewals")
    tab.shows("200 sent", ".chosen")


def test_a_run_shows_who_asked_for_it_and_why(tab, site, address):
    assert run(site, "basalt run sync --reason 'ticket 42' --pickup-timeout 90").returncode == 0
    asked = Declared(site, "sync").ended(1)
    tab.open(f"{address}#/Schedule/{site.namespace}/sync?run={asked['runId']}")
    tab.shows(f"Requested by{asked['requestedBy']}Whyticket 42", ".chosen")


def test_the_log_is_that_of_the_try_that_failed_and_a_sweep_that_found_nothing_had_none(tab, site, address):
    tab.open(f"{address}#/Schedule/{site.namespace}/invoices")
    tab.shows("out of paper", "pre")
    tab.open(f"{address}#/Reconciler/{site.namespace}/orders")
    tab.shows("could not read its source, so it had no Pod", ".log")


def test_an_outage_of_the_broker_is_counted_and_one_backfill_makes_up_for_it(tab, site, address):
    reminders = Declared(site, "reminders")
    reminders.reaches("missed", 10)
    outage = reminders.count("missed")
    reminders.edit(queue={"url": site.cluster.redis_url})
    reminders.reaches("succeeded", 1)
    missed = reminders.settle()["counters"]["missed"]

    tab.open(address)
    tab.shows(f"{missed} slots since", row(site, "reminders"))
    concerns = json.loads(run(site, "basalt status -o json").stdout)["concerns"]
    steps = {
        state: [
            step["command"]
            for each in concerns
            if (each["name"], each["state"]) == ("reminders", state)
            for step in each["steps"]
            if step["command"]
        ]
        for state in ("Missed", "Unknown")
    }
    first, *later = steps["Missed"]
    made_up = re.search(r"(\d+) of \1 runs succeeded", run(site, f"{first} --yes").stdout)
    assert outage <= int(made_up[1]) <= missed - len(later), concerns
    # A busy machine can make the operator miss a slot after the outage too, or doubt the one at the edit.
    for command in later + steps["Unknown"]:
        assert run(site, f"{command} {'--yes' if 'backfill' in command else '--wait'}").returncode == 0
    slots = sorted(reminders.message_slots())
    assert slots == every_slot(slots, 1)
    tab.shows("Suspended", row(site, "reminders"))


@pytest.mark.parametrize(("width", "scheme"), [(360, "dark"), (1280, "light")])
def test_each_kind_of_view_fits_its_width_and_is_legible(tab, site, address, width, scheme):
    views = {"": "Retrying", "ScheduleGroup/{}/db": "Holders", "Calendar/{}/office": "Next closed days"}
    for view, text in views.items():
        tab.open(f"{address}#/{view.format(site.namespace)}", width=width, scheme=scheme)
        tab.shows(text, "main")
        assert tab.js("document.documentElement.scrollWidth") <= width and tab.js(CONTRAST) >= 4.5


def test_a_group_across_namespaces_shows_its_line_to_an_admin_and_a_team_only_its_own_place(tab, site):
    team, labels = site.team, {"shared": site.namespace}
    spec = {"selector": {"matchLabels": labels}, "namespaceSelector": {}, "maxActive": 1}
    for declared in create(site, "ScheduleGroup", "disk", **spec), Declared(site, "extract"):
        site.cluster.patch(declared.path, {"metadata": {"labels": labels}})
    until(lambda: Declared(site, "disk", "ScheduleGroup").status()["activeMembers"] == ["extract"])
    team.create("export", {"labels": labels}, **RARELY, jobTemplate=job_template()).ask()

    to_the_group = f'{row(team, "export")} .cause a[href^="#/ScheduleGroup/{site.namespace}/disk"]'
    with basalt_ui(site.cluster.kubeconfig, "-A", f"-lshared={site.namespace}") as process:
        tab.open(process.url)
        tab.shows(f"{team.namespace}/export", row(site, "extract"))
        tab.click(to_the_group)
        tab.shows("extract", '[aria-label="Holders"]')
        tab.shows("export", '[aria-label="In line"]')
    with basalt_ui(site.cluster.kubeconfig, "-n", team.namespace) as process:
        tab.open(process.url)
        tab.click(to_the_group)
        tab.shows("number 1 in line", '[aria-label="Holds up"]')
        assert "A group across namespaces" in tab.texts("main")[0] and "extract" not in tab.texts("main")[0]


def test_a_standby_says_so_first_and_has_no_coming_day(tab, site, address):
    """It leaves the operator standing by, so it comes last."""
    site.operators.leader().dismiss()
    site.operators.spawn("--cluster-name=eu-west", "--duty-fleet=shop")
    Declared(site, "sync").condition("Ready", reason="Standby")

    tab.open(f"{address}#/?q=sync")
    tab.shows("Cluster eu-west of the fleet shop stands by.", "#banners")
    tab.shows("Standing by", "h1")
    tab.shows("Standby", f"{row(site, 'sync')} .badge")
    tab.click("#to-day")
    tab.shows("Nothing is due in the coming day", ".nothing")
    Declared(site, "orders", "Reconciler").condition("Ready", reason="Standby")
    assert run(site, "basalt run reconciler:orders --force --wait").returncode == 1
    status = run(site, "basalt status").stdout
    assert status.startswith("Cluster eu-west of the fleet shop stands by.")
    assert re.search(r"basalt run reconciler:orders .* --force", status), status
