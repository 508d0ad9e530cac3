"""The statements that read one page, from a user's query or from a scan function.

Both give rows that begin with the tenant and the id as text, in the order of the columns' own types.
"""

from collections.abc import Callable, Collection

import asyncpg

from basalt.api.status.run import Item
from basalt.finders.finder import FindError
from basalt.finders.postgres_columns import OF_FOR_EACH, Columns, Values
from basalt.finders.postgres_faults import ONLY_READ, worded
from basalt.finders.sql import name_parts, qualified, without_terminator

Records = list[asyncpg.Record]


async def fetch(connection: asyncpg.Connection, statement: str, *values: object) -> Records:
    """Run a statement that has the user's query inside it."""
    try:
        return list(await connection.fetch(statement, *values))
    except (asyncpg.PostgresSyntaxError, asyncpg.FeatureNotSupportedError) as error:
        # It parsed alone. What cannot stand in brackets is an UPDATE ... RETURNING, or the like.
        if error.position:
            raise FindError(f"the query {ONLY_READ}") from None
        raise


async def fill(
    connection: asyncpg.Connection,
    stretches: list[tuple[str, Values]],
    statement: Callable[[str, int], str],
    size: int,
) -> tuple[Records, bool]:
    """Up to `size` rows of the stretches, and whether they are the last. `statement` reads from one."""
    rows: Records = []
    for condition, values in stretches:
        rows += await fetch(connection, statement(condition, size - len(rows)), *values)
        if len(rows) == size:
            return rows, False
    return rows, True


class Query:
    def __init__(self, query: str, seconds: float) -> None:
        self._query = query
        self._seconds = seconds
        self.columns = Columns()
        self.found = ""
        """The query as a relation named `found`, once it has been described."""

    async def read(
        self, connection: asyncpg.Connection, after: Item | None, size: int
    ) -> tuple[Records, bool]:
        """At most `size` items strictly after one, and whether they are known to be the last."""
        await self.describe(connection)
        columns = self.columns

        def statement(condition: str, limit: int) -> str:
            rows = f"SELECT {columns.item} FROM {self.found} WHERE {condition}"
            return f"{rows} ORDER BY {columns.order} LIMIT {limit}"

        return await fill(connection, columns.stretches(after, None, Values()), statement, size)

    async def describe(self, connection: asyncpg.Connection) -> None:
        """Have the server parse the query alone, which proves it one whole statement, without running it."""
        if self.found:
            return
        try:
            statement = await connection.prepare(self._query)
        except asyncpg.PostgresError as error:
            raise worded(error, "the query", self._seconds, self._query) from None
        if statement.get_parameters():
            raise FindError("the query has a parameter such as $1; Basalt does the paging and passes none")
        attributes = statement.get_attributes()
        if not attributes:
            raise FindError(f"the query returns no rows; it {ONLY_READ}")
        names = [column.name for column in attributes]
        if names.count("id") != 1 or names.count("tenant_id") > 1:
            raise FindError(
                "the query needs one column named id, and may have one named tenant_id; "
                "name them with AS, as in: select order_no as id"
            )
        self.columns = Columns(attributes)
        if any(self.columns.types[name].kind != "scalar" for name in self.columns.keys):
            raise FindError("the query's id and tenant_id must be single values, not arrays or rows")
        self.found = f"(\n{without_terminator(self._query)}\n) AS found"


class ScanFunction:
    def __init__(self, name: str, optional: Collection[str] = ()) -> None:
        """It may return the `optional` columns too."""
        arguments = "$1::integer, $2::pg_catalog.text, $3::pg_catalog.text"
        self._found = f"{qualified(*name_parts(name))}({arguments}) AS found"
        self._optional = optional
        self.columns = Columns()

    async def read(
        self, connection: asyncpg.Connection, after: Item | None, size: int, selected: str | None = None
    ) -> tuple[Records, bool]:
        """As a query's. `selected` stands in for the tenant and the id, and begins with them."""
        await self.describe(connection)
        statement = f"SELECT {selected or self.columns.item} FROM {self._found} LIMIT {size}"
        cursor = (after.tenant_id, after.id) if after else (None, None)
        rows = await connection.fetch(statement, size, *cursor)
        if any(row[1] is None for row in rows):
            raise FindError("the scan function returned a row with no id")
        if any((row[0], row[1]) == cursor for row in rows):
            raise FindError(
                "the scan function does not advance: it must return rows strictly after its cursor"
            )
        # A short page may be the function's own row cap.
        return rows, not rows

    async def describe(self, connection: asyncpg.Connection) -> None:
        if self.columns.keys:
            return
        try:
            attributes = (await connection.prepare(f"SELECT * FROM {self._found}")).get_attributes()
        except asyncpg.UndefinedFunctionError:
            raise FindError(
                "no function of that name takes (integer, text, text); basalt scan-sql prints one"
            ) from None
        shape = sorted((each.name, each.type.kind) for each in attributes if each.name not in self._optional)
        if shape != [("id", "scalar"), ("tenant_id", "scalar")]:
            others = f"no others but {', '.join(OF_FOR_EACH)}" if self._optional else "nothing else"
            raise FindError(f"the scan function must return the columns tenant_id and id, and {others}")
        self.columns = Columns(attributes)
