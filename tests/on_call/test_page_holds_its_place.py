"""The page keeps what the reader has chosen, and says only what is true."""

import pytest

from basalt.cli.page import search
from rig import scenes
from rig.browser import basalt_ui
from rig.eventually import eventually
from rig.showroom import showroom
from rig.simulation.simulation import JOB

ROWS = "[...document.querySelectorAll('.row .open')].map((each) => each.title.split('/')[1]).sort()"
BOX = "document.querySelector('input').value"
LONG = "nightly-export-of-all-customer-data-to-the-warehouse-in-eu-west"[:-1]
LABELS = {
    "a": {"team": "billing", "tier": "1"},
    "b": {"team": "billing", "tier": "2"},
    "c": {"team": "shop", "canary": ""},
    "d": {},
}


@pytest.fixture(scope="module")
def stage(tmp_path_factory, broken):
    """A cluster and its page. The namespace `calm` is healthy."""
    fine = scenes.healthy(hours=1)
    with showroom(tmp_path_factory.mktemp("stage")) as room:
        room.put(*broken, *(scenes.named(fine, f"calm/{name}", **labels) for name, labels in LABELS.items()))
        room.put(*(scenes.named(fine, f"long/{LONG}{end}") for end in "12"))
        with basalt_ui(room.kubeconfig) as process:
            room.page = process.url
            yield room


def lists(tab, names):
    def listed():
        assert tab.js(ROWS) == list(names)
        return True

    eventually(listed, 30, 0.05)


def test_the_headline_is_about_the_chosen_namespace_and_hides_no_other(tab, stage):
    tab.open(f"{stage.page}#/?namespace=calm")
    tab.shows("Nothing needs a person in calm", "h1")
    assert tab.js("document.querySelector('.seal').className") == "seal good"
    tab.click(".verdict a")
    tab.shows("5 need a person", "h1")
    tab.open(f"{stage.page}#/?namespace=clam")
    tab.shows("Nothing matches", "h1")


def test_filters_outlast_a_change_of_view_a_reload_and_the_back_button(tab, stage):
    tab.open(f"{stage.page}#/?namespace=calm")
    lists(tab, "abcd")
    tab.press("/", *"team=billing")
    lists(tab, "ab")
    tab.js("history.back()")
    lists(tab, "abcd")
    assert tab.js(BOX) == ""
    tab.js("history.forward()")
    lists(tab, "ab")

    tab.click("#to-day")
    tab.shows("192 runs in the coming day", "h1")
    tab.click('a[title="calm/a"]')
    tab.shows("calm / a", "h1")
    tab.open(tab.js("location.href"))
    tab.shows("calm / a", "h1")
    tab.press("Escape")
    tab.shows("192 runs in the coming day", "h1")
    tab.click("#to-runs")
    tab.shows("2 objects", ".verdict")
    assert tab.js(BOX) == "team=billing"


def test_a_selector_is_read_as_kubectl_reads_it(tab, stage):
    tab.open(f"{stage.page}#/?namespace=calm")
    for text, names in {
        "team==billing": "ab",
        "team!=billing": "cd",
        "team=billing,tier=2": "b",
        "team in (shop, billing), tier notin (2)": "ac",
        "tier > 1": "b",
        "!team": "d",
        "canary=": "c",
        "calm/a team = billing": "a",
        "team,tier": "ab",
        "team=a=b": "",
    }.items():
        tab.js(f"location.hash = '#/?namespace=calm&q=' + encodeURIComponent('{text}')")
        lists(tab, names)
    tab.shows("is no label selector", ".nothing")
    assert "at most" in search.read("a" * 1001)["fault"]


def test_a_bar_of_the_coming_day_opens_and_names_who_is_in_it_and_when(tab, stage):
    tab.open(f"{stage.page}#/day?namespace=shop")
    tab.shows("192 runs in the coming day", "h1")
    tab.click('.bars a[title$="3 runs"]')
    tab.shows("3 runs of 2 objects", ".quarter")
    assert {each[-3:] for each in tab.texts(".next b")} in ({":00"}, {":30"})
    tab.click('.quarter a[data-focus="Later"]')
    lists(tab, ["cart-reminders"])


def test_the_log_that_is_being_read_stays_while_newer_runs_fail(tab, stage):
    schedule = scenes.begin({"every": "minute", "jobTemplate": JOB}, 0.4)
    schedule.world.job_fails, schedule.world.job_time = True, 1

    def after(seconds):
        body = scenes.named(schedule.wait(seconds), "minutely/sync")
        pod = scenes.pod_of(body, body["status"]["recentRuns"][0], 1)
        stage.logs[pod["metadata"]["name"]] = f"after {seconds}".encode()
        stage.put(body, pod)
        return body, pod

    _, pod = after(120)
    tab.open(f"{stage.page}#/Schedule/minutely/sync")
    tab.shows("after 120", "pre")
    read = tab.texts(".chosen")
    stage.put(pod, event="DELETED")
    for seconds in 60, 900:
        body, _ = after(seconds)
        tab.shows(f" {body['status']['counters']['failed']} failed", ".summary")
        assert tab.texts(".chosen") == read
    stage.put(body, event="DELETED")
    tab.shows("The cluster has no Schedule minutely/sync")


@pytest.mark.parametrize("width", [360, 900, 1280])
def test_long_names_are_shown_to_their_ends(tab, stage, width):
    tab.open(f"{stage.page}#/?namespace=long", width=width)
    lists(tab, [f"{LONG}1", f"{LONG}2"])
    assert tab.texts(".open") == [f"{LONG}1", f"{LONG}2"]
    assert tab.js("""[...document.querySelectorAll('.open')].every((name) => {
      const [text, row] = [new Range(), name.closest('.row').getBoundingClientRect()];
      text.selectNodeContents(name);
      const { top, right, bottom } = text.getBoundingClientRect();
      return top >= row.top && bottom <= row.bottom && right <= name.getBoundingClientRect().right + 1;
    })""")


def test_status_cuts_no_name(room, basalt, broken):
    def stalled(index):
        ready = {"type": "Ready", "status": "False", "reason": f"Odd{index}", "message": "why " * 40}
        status = broken[0]["status"] | {
            "conditions": [ready | {"lastTransitionTime": "2026-01-01T00:00:00Z"}]
        }
        metadata = broken[0]["metadata"] | {"namespace": LONG, "name": f"{LONG[:-2]}{index:02}"}
        return broken[0] | {"metadata": metadata, "status": status}

    room.put(*map(stalled, range(12)))
    out = basalt("status", "-A", code=1).stdout
    assert all(f"{LONG}/{LONG[:-2]}{index:02}" in out for index in range(12))


def test_what_is_mistyped_or_forbidden_is_not_called_empty_or_deleted(tab, room, basalt, broken):
    for command in "status", "list", "next":
        assert "no namespace shpo" in basalt(command, "-nshpo", code=1).stderr
    room.refuse = lambda request: 403 if "reconcilers" in request.path else None
    with basalt_ui(room.kubeconfig, "-nshpo") as process:
        tab.open(process.url)
        tab.shows("No such namespace", "h1")
        room.put(broken[0] | {"metadata": broken[0]["metadata"] | {"namespace": "shpo"}})
        for key, words in {
            "Reconciler/shpo/orders": "You may not see this object",
            "Schedule/billing/invoices": "shows only the namespace shpo",
            "Secret/shpo/key": "names no object",
        }.items():
            tab.js(f"location.hash = '#/{key}'")
            tab.shows(words, "main")


@pytest.mark.parametrize(
    ("action", "run", "why"),
    [
        ("jobTemplate", {"outcome": "Succeeded", "result": {"redispatched": 0}}, "launched no item"),
        ("queue", {"outcome": "Succeeded", "result": {"redispatched": 2}}, "starts no Pod"),
        ("jobTemplate", {"outcome": "Cancelled"}, "was not launched"),
    ],
)
def test_a_run_that_had_no_pod_is_not_said_to_have_lost_it(room, basalt, broken, action, run, why):
    run = run | {"runId": "a-1", "trigger": "schedule", "scheduledAt": "2027-01-01T00:00:00Z"}
    if "result" in run:
        counts = {"name": "a", "found": 2, "failed": 0, "skipped": False, "truncated": False, "durationMs": 1}
        run |= {"startedAt": run["scheduledAt"], "result": counts | run["result"]}
    sweeper = {"kind": "Reconciler", "spec": {"redispatch": {action: {}}}, "status": {"recentRuns": [run]}}
    room.put(broken[0] | sweeper)
    assert why in basalt("logs", "reconciler:invoices", "-nbilling", "--run=a-1", code=1).stderr
