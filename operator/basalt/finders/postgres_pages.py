"""The statements that read one page, from a user's query or from a scan function.

Both give rows of (tenant, id) as text, in the order of the columns' own types.
"""

from collections.abc import Sequence
from typing import Protocol

import asyncpg

from basalt.api.status.run import Item
from basalt.finders.finder import MAX_ID_BYTES, FindError
from basalt.finders.postgres_faults import ONLY_READ, worded
from basalt.finders.sql import name_parts, qualified, without_terminator

Rows = Sequence[tuple[str | None, str | None]]


class Source(Protocol):
    subject: str
    """What messages call it."""
    id_is_numeric: bool
    """Whether the id column has an integer or decimal type. Known after the first read."""

    async def read(self, connection: asyncpg.Connection, after: Item | None, size: int) -> tuple[Rows, bool]:
        """At most `size` rows strictly after an item, and whether they are known to be the last."""


def _is_numeric(column: asyncpg.Attribute) -> bool:
    """The server reports a domain as its base type."""
    return column.type.schema == "pg_catalog" and column.type.name in ("int2", "int4", "int8", "numeric")


def _text(column: str) -> str:
    """Cut short on the server, yet still too long if it was."""
    return f"pg_catalog.left({column}::pg_catalog.text, {MAX_ID_BYTES + 1})"


class Query:
    subject = "the query"
    id_is_numeric = False

    def __init__(self, query: str, seconds: float) -> None:
        self._query = query
        self._seconds = seconds
        self._types: dict[str, str] = {}
        self._body = ""

    async def read(self, connection: asyncpg.Connection, after: Item | None, size: int) -> tuple[Rows, bool]:
        if not self._body:
            await self._describe(connection)

        async def select(position: str, limit: int, *values: str) -> list[asyncpg.Record]:
            keys = ", ".join(f"found.{column} USING <" for column in self._types)
            tenant = _text("found.tenant_id") if "tenant_id" in self._types else "NULL::pg_catalog.text"
            statement = (
                f"SELECT {tenant}, {_text('found.id')} FROM (\n{self._body}\n) AS found "
                f"WHERE found.id IS NOT NULL AND {position} ORDER BY {keys} LIMIT {limit}"
            )
            try:
                return list(await connection.fetch(statement, *values))
            except (asyncpg.PostgresSyntaxError, asyncpg.FeatureNotSupportedError) as error:
                # It parsed alone. What cannot stand in brackets is an UPDATE ... RETURNING, or the like.
                if error.position:
                    raise FindError(f"the query {ONLY_READ}") from None
                raise

        def value(number: int, column: str) -> str:
            return f"${number}::pg_catalog.text::{self._types[column]}"

        if after is None:
            rows = await select("true", size)
        elif "tenant_id" not in self._types:
            rows = await select(f"found.id > {value(1, 'id')}", size, after.id)
        elif after.tenant_id is None:
            rows = await select(f"found.tenant_id IS NULL AND found.id > {value(1, 'id')}", size, after.id)
        else:
            beyond = f"(found.tenant_id, found.id) > ({value(1, 'tenant_id')}, {value(2, 'id')})"
            rows = await select(beyond, size, after.tenant_id, after.id)
            # Rows with no tenant come last. An OR in the statement above would keep it off the index.
            if len(rows) < size:
                rows += await select("found.tenant_id IS NULL", size - len(rows))
        return rows, len(rows) < size

    async def _describe(self, connection: asyncpg.Connection) -> None:
        """Have the server parse the query alone, which proves it one whole statement, without running it."""
        try:
            statement = await connection.prepare(self._query)
        except asyncpg.PostgresError as error:
            raise worded(error, self.subject, self._seconds, self._query) from None
        if statement.get_parameters():
            raise FindError("the query has a parameter such as $1; Basalt does the paging and passes none")
        columns = statement.get_attributes()
        if not columns:
            raise FindError(f"the query returns no rows; it {ONLY_READ}")
        names = [column.name for column in columns]
        if names.count("id") != 1 or names.count("tenant_id") > 1:
            raise FindError(
                "the query needs one column named id, and may have one named tenant_id; "
                "name them with AS, as in: select order_no as id"
            )
        types = {column.name: column.type for column in columns}
        keys = [name for name in ("tenant_id", "id") if name in types]
        if any(types[name].kind != "scalar" for name in keys):
            raise FindError("the query's id and tenant_id must be single values, not arrays or rows")
        self._types = {name: qualified(types[name].schema, types[name].name) for name in keys}
        self.id_is_numeric = _is_numeric(columns[names.index("id")])
        self._body = without_terminator(self._query)


class ScanFunction:
    subject = "the scan function"
    id_is_numeric = False

    def __init__(self, name: str) -> None:
        arguments = "$1::integer, $2::pg_catalog.text, $3::pg_catalog.text"
        self._call = f"{qualified(*name_parts(name))}({arguments})"
        self._checked = False

    async def read(self, connection: asyncpg.Connection, after: Item | None, size: int) -> tuple[Rows, bool]:
        if not self._checked:
            await self._check_shape(connection)
        statement = f"SELECT {_text('tenant_id')}, {_text('id')} FROM {self._call} LIMIT {size}"
        cursor = (after.tenant_id, after.id) if after else (None, None)
        rows = await connection.fetch(statement, size, *cursor)
        if any(row[1] is None for row in rows):
            raise FindError("the scan function returned a row with no id")
        if any(tuple(row) == cursor for row in rows):
            raise FindError(
                "the scan function does not advance: it must return rows strictly after its cursor"
            )
        # A short page may be the function's own row cap.
        return rows, not rows

    async def _check_shape(self, connection: asyncpg.Connection) -> None:
        try:
            statement = await connection.prepare(f"SELECT * FROM {self._call}")
        except asyncpg.UndefinedFunctionError:
            raise FindError(
                "no function of that name takes (integer, text, text); basalt scan-sql prints one"
            ) from None
        shape = sorted((column.name, column.type.kind) for column in statement.get_attributes())
        if shape != [("id", "scalar"), ("tenant_id", "scalar")]:
            raise FindError("the scan function must return the columns tenant_id and id, and nothing else")
        self.id_is_numeric = any(
            _is_numeric(each) for each in statement.get_attributes() if each.name == "id"
        )
        self._checked = True
