"""`basalt scan-sql` and the sweep across tenants, under forced row-level security."""

import json
from uuid import UUID

import asyncpg
import pytest
from click.testing import CliRunner

from basalt.cli import main
from rig.postgres import PASSWORD

STUCK = ("--table", "orders", "--where", "status = 'stuck' -- a comment", "--role", "app")
EVERY = "select tenant_id, id::text from basalt_scan_orders($1, null, null)"


def scan_sql(*arguments):
    result = CliRunner().invoke(main, ["scan-sql", *arguments])
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture
async def orders(db, sweeper):
    """Makes the table. Each (tenant, id) is stuck, and one more row is not."""
    if not await db.fetch("select from pg_roles where rolname = 'app'"):
        for role in ("app", "stranger", "keeper", "scanner"):
            await db.execute(f"create role {role} login password '{PASSWORD}'")
        await db.execute("alter role scanner bypassrls; alter role app set app.tenant = '1'")

    async def make(pairs, kind="int"):
        await db.execute(f"""
            create table orders (tenant_id {kind}, id {kind}, status text, card text default '4242');
            alter table orders owner to keeper, enable row level security, force row level security;
            create policy own on orders using (tenant_id::text = current_setting('app.tenant', true));
            grant select on orders to app, scanner;
        """)
        insert = (
            f"insert into orders select t::{kind}, i::{kind}, $3 from unnest($1::text[], $2::text[]) r (t, i)"
        )
        await db.fetch(insert, *zip(*reversed(pairs), strict=True), "stuck")
        await db.fetch(insert, [pairs[-1][1]], [pairs[-1][1]], "done")
        sweeper.look_in("postgres", db.url(user="app"), scanFunction="basalt_scan_orders")

    return make


def grid(tenants, ids):
    return [(tenant and str(tenant), str(key)) for tenant in tenants for key in ids]


async def test_the_role_sees_one_tenant_and_the_function_every_tenants_ids_and_nothing_else(db, orders):
    await orders(pairs := grid([1, 2, 3], [10, 20]))
    await db.execute(scan_sql(*STUCK, "--owner", "scanner"))
    assert await db.fetch("select distinct tenant_id from orders", user="app") == [(1,)]
    assert await db.fetch(EVERY, 100, user="app") == pairs


async def test_no_other_role_can_execute_it_even_by_default_privileges_or_an_earlier_grant(db, orders):
    await orders(grid([1], [1]))
    await db.execute("alter default privileges in schema public grant execute on functions to stranger")
    await db.execute(scan_sql(*STUCK, "--role", "keeper"))
    assert await db.fetch(EVERY, 1, user="keeper")
    await db.execute(scan_sql(*STUCK))
    for role in ("stranger", "keeper", "scanner"):
        with pytest.raises(asyncpg.InsufficientPrivilegeError):
            await db.fetch(EVERY, 1, user=role)


async def test_it_is_a_definer_with_a_fixed_search_path(db, orders):
    await orders(grid([1], [1]))
    await db.execute(scan_sql(*STUCK, "--search-path", "public"))
    assert await db.fetch(
        "select prosecdef, proconfig from pg_proc where proname = 'basalt_scan_orders'"
    ) == [(True, ["row_security=off", "search_path=pg_catalog, public, pg_temp"])]


async def test_the_database_enforces_the_row_cap_and_a_larger_page_loses_nothing(db, orders, sweeper):
    await orders(pairs := grid([1, 2, 3], range(10, 30)))
    await db.execute(scan_sql(*STUCK, "--row-cap", "7"))
    assert [len(await db.fetch(EVERY, size, user="app")) for size in (1000, 3, -1, None)] == [7, 3, 0, 0]
    assert await sweeper.to_the_end(30) == [30, 30]
    assert sweeper.pairs == pairs


@pytest.mark.parametrize(
    ("kind", "keys"),
    [
        ("bigint", [2, 9, 10, 100]),
        ("uuid", [UUID(int=n << 120) for n in (1, 9, 10, 255)]),
        ("varchar(30)", ["$1", "'); drop table orders; --", "007", "1e3", "null", "名"]),
        ("citext", ["B", "D", "a", "c"]),
    ],
)
async def test_keys_page_in_order_and_odd_ones_stay_text(db, orders, sweeper, kind, keys):
    await db.execute("create extension citext")
    await orders(pairs := grid([*keys[:3], None], keys), kind)
    await db.execute(scan_sql(*STUCK, "--row-cap", "3"))
    await sweeper.to_the_end(5)
    assert sweeper.pairs == pairs


async def test_odd_names_stay_names(db, sweeper):
    schema, table, function = '"a.b"', '"Or""ders; $basalt$"', '"f\'); --\n$basalt1$ %s"'
    await db.execute(f"""
        create schema {schema};
        create table {schema}.{table} ("select" int, "I d" int, room int, after_id int, id int);
        insert into {schema}.{table} values (1, 1, 0, 0, 0), (1, 2, 0, 0, 0), (2, 1, 0, 0, 0),
            (2, 2, 1, 0, 0);
        create role "x"" to public; --";
    """)
    names = ["--table", f"{schema}.{table}", "--function", function, "--role", 'x" to public; --']
    names += ["--tenant-column", "select", "--id-column", "I d"]
    await db.execute(scan_sql(*names, "--where", "room + after_id + id = 0 and $basalt$;$basalt$ = ';'"))
    sweeper.look_in("postgres", db.url(), scanFunction=f"{schema}.{function}")
    await sweeper.to_the_end(1)
    assert sweeper.pairs == [("1", "1"), ("1", "2"), ("2", "1")]


@pytest.mark.parametrize("mistake", [("--owner", "keeper"), ("--id-column", "idd"), ("--where", "stat = 1")])
async def test_a_migration_that_cannot_work_is_undone(db, orders, mistake):
    await orders(grid([1], [1]))
    with pytest.raises((asyncpg.InsufficientPrivilegeError, asyncpg.UndefinedColumnError)):
        await db.execute(scan_sql(*STUCK, *mistake))
    assert not await db.fetch("select from pg_proc where proname = 'basalt_scan_orders'")


@pytest.mark.parametrize(
    "mistake",
    [
        ("--role", "PUBLIC"),
        ("--table", "a.b.c"),
        ("--table", "t" * 60),
        ("--id-column", ""),
        ("--where", " "),
    ],
)
def test_the_command_refuses_what_cannot_be_meant(mistake):
    result = CliRunner().invoke(main, ["scan-sql", *STUCK, *mistake])
    assert (result.exit_code, result.stdout) == (2, "")


async def test_a_query_that_a_policy_would_filter_is_an_error(db, orders, sweeper):
    await orders(grid([1, 2], [1]))
    sweeper.look_in("postgres", db.url(user="app"), query="select tenant_id, id from orders")
    assert "row-level security policy" in await sweeper.error()
    assert not sweeper.launches


@pytest.mark.parametrize(
    ("returns", "body", "words"),
    [
        ("table (tenant_id text, id text, card text)", "select 'a', 'b', 'c'", "and nothing else"),
        ("table (id text)", "select 'a'", "and nothing else"),
        ("setof text", "select 'a'", "and nothing else"),
        ("table (tenant_id text, id text)", "select 'a', null", "no id"),
        ("table (tenant_id text, id text)", "select 'a', 'b'", "does not advance"),
    ],
)
async def test_a_function_of_another_shape_is_refused(db, sweeper, returns, body, words):
    sweeper.look_in("postgres", db.url(), scanFunction="public.scan")
    assert "no function of that name" in await sweeper.error()
    await db.execute(f"create function scan(int, text, text) returns {returns} language sql as $${body}$$")
    assert words in await sweeper.error()


async def test_for_each_gets_the_columns_that_are_named_and_no_others(db, orders):
    await orders(grid([1, 2], [10]))
    await db.execute(
        "alter table orders add zone varchar(9) default 'UTC', add since date default '2027-01-01'"
    )
    columns = "--time-zone-column=zone", "--cron-column=status", "--since-column=since"
    await db.execute(scan_sql(*STUCK, "--owner=scanner", *columns))
    found = await db.fetch("select to_jsonb(f)::text from basalt_scan_orders(9, '1', '10') f", user="app")
    assert [json.loads(row) for (row,) in found] == [
        {"tenant_id": "2", "id": 10, "time_zone": "UTC", "cron": "stuck", "since": "2027-01-01"}
    ]
