"""A Reconciler's runs, hooks and faults, through two real replicas."""

import json

import pytest

from rig.postgres import running_postgres
from rig.schedules import job_template, until
from rig.webhook import Answer, Held, always, answer_by, keys, page, webhook_receiver


@pytest.fixture
def service():
    with webhook_receiver() as server:
        yield server


@pytest.fixture
def handler():
    with webhook_receiver() as server:
        yield server


@pytest.fixture
def declare(site, service, handler):
    def reconciler(name, **spec):
        find = {"http": {"url": service.url, "timeout": "4m"}}
        redispatch = {"http": {"url": handler.url, "attempts": 1}}
        return site.declare("Reconciler", name, **{"find": find, "redispatch": redispatch, **spec})

    return reconciler


def test_a_failing_item_goes_to_on_error_and_the_result_goes_everywhere(site, declare, service, handler):
    pages = {"/": page("a", "b", cursor="b"), "/?cursor=b": page("c")}
    answer_by(service, lambda request: pages[request.path])
    answer_by(handler, lambda request: Answer(422 if request.json["item"]["id"] == "a" else 200))
    with webhook_receiver() as errors, webhook_receiver() as results:
        hooks = {"onError": {"http": {"url": errors.url}}, "onRun": {"http": {"url": results.url}}}
        sweeper = declare("carts", idField="cartId", **hooks)
        site.kubectl("annotate", "reconciler", "carts", "basalt/run-now=true")
        run = sweeper.ended(1)
        error, told = until(lambda: errors.requests[0]), until(lambda: results.requests[0])
        assert len(set(keys(errors))) == len(set(keys(results))) == 1

    assert {each.json["payload"]["cartId"] for each in handler.requests} == {"a", "b", "c"}
    assert (run["outcome"], run["reason"]) == ("Failed", "ItemFailed")
    assert error.json["item"]["id"] == "a"
    assert "422" in error.json["failure"]["message"]

    line, *_ = [
        line
        for operator in site.operators.all
        for line in operator.events("reconciler:run")
        if line["object"] == "carts"
    ]
    expected = {"name": "carts", "found": 3, "redispatched": 2, "failed": 1, "skipped": False}
    for result in (run["result"], told.json["result"], line["result"]):
        assert expected.items() <= result.items()
    counters = sweeper.status()["counters"]
    assert (counters["found"], counters["redispatched"], counters["failedItems"]) == (3, 2, 1)

    head, row = site.kubectl("get", "reconciler", "carts").splitlines()
    columns = [row[head.index(f" {name} ") :].split()[0] for name in ("FOUND", "REDISPATCHED", "FAILED")]
    assert columns == ["3", "2", "1"]


def test_a_slot_that_finds_a_run_going_is_skipped(site, declare, service):
    slow = Held(page("a"))
    always(service, slow)
    losses = site.lease_losses
    sweeper = declare("slow", every="2s", suspend=False)
    skipped = until(lambda: [run for run in sweeper.status()["recentRuns"] if run["outcome"] == "Skipped"])
    sweeper.edit(suspend=True)
    until(lambda: sweeper.status()["suspended"])
    assert 1 <= len(until(lambda: service.requests)) <= 1 + site.lease_losses - losses
    assert (skipped[0]["reason"], skipped[0]["result"]["skipped"]) == ("Overlap", True)

    slow.release()
    until(lambda: sweeper.status()["counters"]["succeeded"] == 1)
    assert sweeper.status()["counters"]["skippedOverlaps"] >= 1


@pytest.mark.stand_in_kubelet
def test_an_item_whose_job_is_still_going_is_left_alone(site, declare, service, tmp_path):
    always(service, page("slow"))
    job = job_template(f'echo "$BASALT_ITEM_ID" >> {tmp_path}/items; exec sleep 240')
    sweeper = declare("renders", redispatch={"jobTemplate": job})
    (tmp_path / "items").touch()
    assert sweeper.run()["outcome"] == "Succeeded"
    until(lambda: (tmp_path / "items").read_text() == "slow\n")

    always(service, page("slow", "new"))
    result = sweeper.run()["result"]
    assert (result["found"], result["redispatched"], result["failed"]) == (2, 1, 0)
    until(lambda: (tmp_path / "items").read_text() == "slow\nnew\n")
    assert len(site.cluster.list(site.jobs_path, labelSelector="basalt/reconciler=renders")) == 2


@pytest.mark.parametrize(
    ("name", "body", "words"),
    [
        ("malformed", b"<html>", "JSON"),
        ("oversized", json.dumps({"pad": "x" * 9 * 2**20}).encode(), "larger than"),
    ],
    ids=["malformed", "oversized"],
)
def test_a_bad_reply_gives_a_reason_and_the_next_run_recovers(declare, service, name, body, words):
    always(service, Answer(body=body))
    sweeper = declare(name)
    run = sweeper.run()
    assert (run["outcome"], run["reason"]) == ("Failed", "FindFailed")
    assert words in run["message"]
    always(service, page("a"))
    assert sweeper.run()["result"]["redispatched"] == 1


def test_a_dead_database_gives_a_reason_and_the_next_run_recovers(site, declare):
    with running_postgres() as postgres, webhook_receiver() as errors:
        find = {"postgres": {"urlFrom": site.secret("db", url=postgres.url()), "query": "select 7 as id"}}
        sweeper = declare("dead", find=find, onError={"http": {"url": errors.url}})
        postgres.stop()
        run = sweeper.run()
        assert (run["outcome"], run["reason"]) == ("Failed", "FindFailed")
        assert "connect" in run["message"]
        assert not until(lambda: errors.requests)[0].json.get("item")

        postgres.server.start()
        assert sweeper.run()["result"]["redispatched"] == 1


def test_a_missing_secret_is_named_and_a_run_succeeds_once_it_exists(site, declare, service):
    always(service, page("a"))
    sweeper = declare("secretless", find={"http": {"urlFrom": {"name": "late", "key": "url"}}})
    assert "late" in sweeper.condition("Stalled", reason="SecretUnusable")["message"]
    assert sweeper.run()["reason"] == "SecretUnusable"

    site.secret("late", url=service.url)
    assert sweeper.run()["result"]["redispatched"] == 1
    sweeper.condition("Ready")
