"""`basalt scan-sql`: print the migration that lets a Reconciler or forEach read all tenants."""

import re
from typing import Any

import click

from basalt.api.finders.find import QUALIFIED_NAME
from basalt.finders.migration import Scan, migration
from basalt.finders.sql import name_parts

MAX_NAME_BYTES = 63


def _name(value: str) -> str:
    # PostgreSQL would cut a longer name short, and so might mean something else by it.
    if not 0 < len(value.encode()) <= MAX_NAME_BYTES:
        raise click.BadParameter(f"a PostgreSQL name has 1 to {MAX_NAME_BYTES} bytes, unlike {value!r}")
    return value


def _role(value: str) -> str:
    if value.lower() == "public":
        raise click.BadParameter("PUBLIC would show every tenant's ids to every role; name one role")
    return _name(value)


def _qualified(value: str) -> list[str]:
    if not re.fullmatch(QUALIFIED_NAME, value):
        raise click.BadParameter('write NAME or SCHEMA.NAME, with "double quotes" around a part with a dot')
    return [_name(part) for part in name_parts(value)]


def _condition(value: str) -> str:
    if not value.strip():
        raise click.BadParameter("write a condition, or true for every row")
    return value


@click.command("scan-sql")
@click.option(
    "--table",
    required=True,
    type=_qualified,
    metavar="[SCHEMA.]NAME",
    help="The table or view to look in. The default schema is public.",
)
@click.option(
    "--where", "condition", required=True, type=_condition, metavar="SQL", help="Which rows to return."
)
@click.option(
    "--role",
    "roles",
    required=True,
    multiple=True,
    type=_role,
    metavar="NAME",
    help="A role that may call the function. Repeatable.",
)
@click.option("--tenant-column", default="tenant_id", type=_name, metavar="NAME", help="Default: tenant_id.")
@click.option("--id-column", default="id", type=_name, metavar="NAME", help="Default: id.")
@click.option("--time-zone-column", type=_name, metavar="NAME", help="For forEach: each row's time_zone.")
@click.option("--cron-column", type=_name, metavar="NAME", help="For forEach: each row's cron.")
@click.option("--since-column", type=_name, metavar="NAME", help="For forEach: each row's since.")
@click.option("--payload-column", type=_name, metavar="NAME", help="For forEach: each row's payload.")
@click.option(
    "--function",
    type=_qualified,
    metavar="[SCHEMA.]NAME",
    help="The function's name. Default: basalt_scan_TABLE, in the table's schema.",
)
@click.option(
    "--owner",
    type=_role,
    metavar="NAME",
    help="The role that the function runs as; it must be exempt from the table's policies. "
    "Default: whoever applies the migration.",
)
@click.option(
    "--search-path",
    multiple=True,
    type=_name,
    metavar="SCHEMA",
    help="A trusted schema whose names --where may use unqualified. Repeatable.",
)
@click.option(
    "--row-cap",
    default=1000,
    type=click.IntRange(1, 1_000_000),
    metavar="N",
    help="The most rows that one call returns. Default: 1000.",
)
def command(table: list[str], function: list[str] | None, **options: Any) -> None:
    """Print SQL for a function that lists rows across tenants.

    The function returns only identifiers and the columns named here, past row-level security. Name it as
    postgres.scanFunction in find or forEach. Names are taken as written, letter case included.

    \b
    basalt scan-sql --table orders --where "status = 'processing'" --role sweeper | psql
    """
    schema, name = ["public", *table][-2:]
    function = function or [f"basalt_scan_{name}"]
    function_schema, function_name = [schema, *function][-2:]
    if len(function_name.encode()) > MAX_NAME_BYTES:
        raise click.UsageError("The table's name is too long to name the function after; give --function.")
    named = {each: options.pop(f"{each}_column") for each in ("time_zone", "cron", "since", "payload")}
    further = {each: column for each, column in named.items() if column}
    scan = Scan(table=(schema, name), function=(function_schema, function_name), for_each=further, **options)
    click.echo(migration(scan), nl=False)
