"""`basalt ui` in real Chromium."""

import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from rig import scenes
from rig.browser import CONTRAST, basalt_ui
from rig.eventually import eventually
from rig.showroom import showroom

MARKUP = '<img src=x onerror="document.title=1">'
FIRST_ROWS = "[...document.querySelectorAll('.row .open')].map((each) => each.title)"


@pytest.fixture(scope="module")
def page(tmp_path_factory, broken):
    """The address of a page of 1,000 objects, five of them broken. Tests leave it as they find it."""
    pod = scenes.pod_of(broken[0], broken[0]["status"]["recentRuns"][0], 3)
    with showroom(tmp_path_factory.mktemp("page")) as room:
        room.put(*scenes.crowd(995), *broken, pod)
        room.logs[pod["metadata"]["name"]] = f"\x1b[31mout of paper\x1b[0m {MARKUP}\n".encode()
        with basalt_ui(room.kubeconfig) as process:
            yield process.url
        assert room.methods == {"GET"}


def get(url, **headers):
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc, timeout=20)
    try:
        connection.request(
            "GET", f"{parts.path}?{parts.query}", headers={k.replace("_", "-"): v for k, v in headers.items()}
        )
        reply = connection.getresponse()
        reply.read()
        return reply
    finally:
        connection.close()


def test_what_is_wrong_comes_first_and_its_log_is_one_click_away(tab, page, broken):
    tab.open(page)
    tab.shows("5 need a person", "h1")
    assert set(tab.js(FIRST_ROWS)[:5]) == {"{namespace}/{name}".format(**each["metadata"]) for each in broken}
    assert tab.js("document.title") == "(5) Basalt"

    tab.click('a[title="billing/invoices"]')
    tab.shows(f"out of paper {MARKUP}", "pre")
    tab.shows("basalt retry invoices -n billing", ".concern")
    assert all(url.startswith(page) for url in tab.requests if url != "about:blank")


def test_a_bar_of_the_grid_leads_to_its_run_and_the_address_keeps_it(tab, page):
    tab.open(f"{page}#/?q=invoices")
    tab.shows("billing", ".row")
    tab.click('.run[data-state="Succeeded"]:has(+ .run[data-state="Failed"])')
    tab.shows("Succeeded", ".chosen")

    tab.open(tab.js("location.href"))
    tab.shows("Succeeded", ".chosen")
    tab.shows("Pod has been deleted", ".log")


def test_filters_combine_and_are_in_the_address(tab, page):
    tab.open(f"{page}#/?q=team%3Dmoney")
    tab.shows("billing", ".row")
    assert sorted(tab.js(FIRST_ROWS)) == ["billing/invoices", "billing/usage-rollup"]
    tab.click('.chip[data-focus="Missed"]')
    eventually(lambda: tab.js(FIRST_ROWS) == ["billing/usage-rollup"])

    tab.open(tab.js("location.href") + "&namespace=shop")
    tab.shows("Nothing matches")


def test_the_keyboard_reaches_every_row_a_run_and_the_way_back(tab, page):
    tab.open(page)
    tab.shows("5 need a person")
    tab.press("j", "End")
    assert tab.js("document.activeElement.title") == "team-39/job-00959"
    assert len(tab.js(FIRST_ROWS)) < 40

    tab.press("ArrowUp", "Enter")
    tab.shows("job-00919", "h1")
    tab.press("Escape")
    eventually(lambda: tab.js("document.activeElement.title") == "team-39/job-00919")

    tab.press("/", *"imagepull")
    eventually(lambda: tab.js(FIRST_ROWS) == ["shop/product-feed"])
    tab.press("ArrowDown", "Enter")
    tab.shows("correct the image", ".concern")


def test_the_coming_day_counts_every_slot(tab, page):
    tab.open(f"{page}#/day?namespace=billing")
    tab.shows("runs in the coming day")
    # Two Schedules have a slot in each quarter of an hour.
    assert tab.texts("h1")[0].split()[0] == "192"


@pytest.mark.parametrize(("width", "scheme"), [(360, "light"), (1280, "dark")])
def test_each_view_fits_its_width_and_is_legible(tab, page, width, scheme):
    for view, text in (
        ("", "need a person"),
        ("#/day", "runs in the"),
        ("#/Schedule/billing/invoices", "paper"),
    ):
        tab.open(page + view, width=width, scheme=scheme)
        tab.shows(text)
        assert tab.js("document.documentElement.scrollWidth") <= width
        assert tab.js(CONTRAST) >= 4.5


def test_only_its_own_tab_is_answered(page):
    root, rows = page.rsplit("/", 2)[0], f"{page}api/rows"
    assert get(rows).status == get(rows, Host="localhost:9000").status == 200
    for reply in (
        get(f"{root}/"),
        get(f"{root}/api/rows"),
        get(f"{root}/%C3%A9/api/rows"),
        get(rows, Host="rebound.example"),
        get(rows, Sec_Fetch_Site="same-site"),
        get(rows, Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="document"),
    ):
        assert reply.status == 403
    assert get(f"{page}..%2Fserver.py").status == 404


def test_another_website_cannot_read_or_frame_it_even_with_the_key(tab, page, room):
    tab.open(f"{room.url}/leases")
    tab.shows("holderIdentity")
    assert tab.js(f"fetch('{page}api/rows').then(() => 'read', () => 'refused')") == "refused"
    assert "frame-ancestors 'none'" in get(page).headers["Content-Security-Policy"]
    tab.errors.clear()


def test_the_browser_is_started_with_an_address_that_works_once(room, tmp_path):
    opened, script = tmp_path / "opened", tmp_path / "browser"
    script.write_text(f'#!/bin/sh\necho "$1" > {opened}\n')
    script.chmod(0o755)
    with basalt_ui(room.kubeconfig, environment={"BROWSER": str(script)}) as process:
        ticket = eventually(lambda: opened.exists() and opened.read_text().strip())
        assert process.url not in ticket
        assert get(ticket).headers["Location"] == urlsplit(process.url).path
        assert get(ticket).status == 403


def test_it_follows_the_cluster_and_says_when_it_cannot(tab, room, broken):
    room.refuse = lambda request: 403
    with basalt_ui(room.kubeconfig) as process:
        tab.open(process.url)
        tab.shows("You may not see these objects")
        room.refuse = lambda request: None if "/namespaces/shop/" in request.path else 403
        tab.shows("Namespace shop has no Schedule")

        sly = broken[2]["status"]["waiting"][0] | {"message": MARKUP}
        room.put(broken[1], broken[2] | {"status": broken[2]["status"] | {"waiting": [sly]}})
        tab.shows(MARKUP, ".rows")
        tab.shows("2 need a person")

        room.refuse = lambda request: 503
        tab.shows("Disconnected from the cluster")
        assert len(tab.js(FIRST_ROWS)) == 2
        room.put(broken[2], event="DELETED")
        room.refuse = lambda request: None
        tab.shows("1 needs a person")
        tab.shows("Live", "#link")
    tab.shows("Disconnected from basalt ui")


def test_it_shows_a_slots_progress_and_afterwards_its_counts_and_failed_rows(tab, room):
    body = scenes.with_rows(failed_row=MARKUP)
    room.put(body)
    with basalt_ui(room.kubeconfig) as process:
        tab.open(process.url)
        tab.shows("41,000 of 96,210", ".row")
        tab.click('a[title="shop/digest"]')
        tab.shows("99 sent, 1 failed", ".chosen")
        tab.shows(f"row {MARKUP}: its payload", ".faults")
        tab.click('.runs a[data-focus="going"]')
        tab.shows("41,000 of 96,210", ".chosen")
        assert round(tab.js("document.querySelector('progress').position"), 2) == 0.43


def test_it_shows_who_waits_for_whom_and_gives_no_all_clear_without_a_lease_in_view(tab, room):
    group, dump, vacuum = scenes.in_line()
    room.put(dump, vacuum, group, *scenes.crowd(1))
    with basalt_ui(room.kubeconfig) as process:
        tab.open(process.url)
        tab.shows("Nothing needs a person", "h1")
        tab.shows("1 waiting", ".verdict")
        assert tab.texts(".row .badge") == ["Waiting", "Blocking", "Blocking", "Scheduled"]
        waits, holds, *_ = tab.texts(".row .cause")
        assert "a place in ScheduleGroup x" in waits and holds == "holds up vacuum"
        tab.shows("Waitingfor ", ".row .state")
        tab.click('a[title="shop/x"]')
        tab.shows("its places are taken by dump", ".concern")
        tab.press("Escape")

        room.put(group, event="DELETED")
        room.refuse = lambda request: 403 if "leases" in request.path else None
        tab.shows("It is unknown whether an operator is serving", "h1")
        tab.shows("you may not list its Leases", "#banners")
        assert tab.texts("#link") == ["Unverified"] and "Blocking" not in tab.texts(".row .badge")


def test_it_says_that_it_is_loading_until_it_has_the_whole_list(tab, room):
    released = []

    def hold(request):
        while request.query.get("limit") != "1" and not released:
            time.sleep(0.05)

    room.refuse = hold
    with basalt_ui(room.kubeconfig) as process:
        try:
            tab.open(process.url)
            tab.shows("all namespaces", "#about")
            tab.shows("Reading the cluster")
        finally:
            released.append(True)
        tab.shows("Nothing is scheduled yet")
