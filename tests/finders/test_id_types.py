"""With `idField`, an id reaches the worker as the type that the backend holds it in."""

import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

from basalt.actions.message import payload
from basalt.api.actions.action import Action
from basalt.cli import main

UUID = "00000000-0000-0000-0000-000000000050"


def received(sweeper):
    assert all(type(launch.tick(0)["item"]["id"]) is str for launch in sweeper.launches)
    return [json.loads(payload(launch, None))["orderId"] for launch in sweeper.launches]


@pytest.mark.parametrize("source", ["query", "scanFunction"])
@pytest.mark.parametrize(
    ("kind", "ids"),
    [
        ("smallint", [-5, 0, 50]),
        ("integer", [50]),
        ("bigint", [str(-(2**53)), 2**53 - 1, str(2**53 + 1)]),
        ("numeric(20)", [50]),
        ("numeric", [50, "50.50", "NaN"]),
        ("order_number", [50]),
        ("text", ["007", "50"]),
        ("char(4)", ["50"]),
        ("uuid", [UUID]),
    ],
)
async def test_a_column_gives_numbers_only_if_it_is_numeric_and_they_are_exact(
    sweeper, db, source, kind, ids
):
    await db.execute("create domain order_number as int not null")
    await db.execute(f"create table t (tenant_id int, id {kind})")
    await db.fetch(f"insert into t select 1, unnest($1::text[])::{kind}", list(map(str, ids)))
    # As an earlier version of scan-sql left it.
    await db.execute(
        "create function basalt_scan_t(int, text, text) returns table (tenant_id text, id text)"
        " language sql as $$select '1', '1'$$"
    )
    await db.execute(
        CliRunner().invoke(main, ["scan-sql", "--table=t", "--where=true", "--role=postgres"]).output
    )
    sweeper.look_in("postgres", db.url(), **{source: "table t" if source == "query" else "basalt_scan_t"})
    await sweeper.to_the_end(2)
    assert received(sweeper) == ids


async def test_each_id_of_a_reply_keeps_its_json_type(sweeper, service):
    async def answer(cursor):
        ids = [] if cursor else [50, "51", -1, 2**53 + 1]
        return {"items": [{"id": each, "tenantId": 7} for each in ids], "cursor": None if cursor else 9}

    service.answer = answer
    await sweeper.to_the_end(3)
    assert received(sweeper) == [50, "51", -1, str(2**53 + 1)]


async def test_a_celery_worker_gets_a_number_of_any_size(sweeper, service):
    queue = {"driver": "celery", "name": "orders", "task": "ship", "url": "redis://127.0.0.1"}
    sweeper.launch = replace(sweeper.launch, action=Action.model_validate({"queue": queue}))
    service.stuck = [2**53 + 1, 2**63 - 1, 10**30]
    await sweeper.to_the_end(10)
    assert received(sweeper) == service.stuck
