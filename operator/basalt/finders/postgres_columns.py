"""The columns of a user's query or scan function, and the SQL that reads them from `found`."""

from collections.abc import Sequence

import asyncpg

from basalt.api.status.run import Item
from basalt.finders.finder import MAX_ID_BYTES, FindError
from basalt.finders.row_source import MAX_PAYLOAD_BYTES, MAX_TIMING
from basalt.finders.sql import qualified

OF_FOR_EACH = ("time_zone", "cron", "since", "payload", "args")
MAX_PAYLOAD_TEXT = MAX_PAYLOAD_BYTES * 3 // 2 + 1
"""jsonb is printed with a space after each comma and colon, which does not count towards the limit."""

_NULL = "NULL::pg_catalog.text"


def _cut(expression: str, length: int) -> str:
    """Cut short on the server, yet still too long if it was."""
    return f"pg_catalog.left({expression}::pg_catalog.text, {length})"


class Values(list[object]):
    """The parameters of one statement."""

    def add(self, value: object, kind: str = "pg_catalog.text") -> str:
        self.append(value)
        return f"${len(self)}::{kind}"


class Columns:
    def __init__(self, attributes: Sequence[asyncpg.Attribute] = ()) -> None:
        self.types = {column.name: column.type for column in attributes}
        self.keys = [name for name in ("tenant_id", "id") if name in self.types]
        self.id_is_numeric = self._is_one_of("id", "int2", "int4", "int8", "numeric")

    def _is_one_of(self, column: str, *names: str) -> bool:
        """The server reports a domain as its base type."""
        kind = self.types.get(column)
        return kind is not None and kind.schema == "pg_catalog" and kind.name in names

    def type_of(self, column: str) -> str:
        return qualified(self.types[column].schema, self.types[column].name)

    @property
    def item(self) -> str:
        """The tenant and the id, as text."""
        tenant = _cut("found.tenant_id", MAX_ID_BYTES + 1) if "tenant_id" in self.types else _NULL
        return f"{tenant}, {_cut('found.id', MAX_ID_BYTES + 1)}"

    @property
    def order(self) -> str:
        return ", ".join(f"found.{column} USING <" for column in self.keys)

    def stretches(self, after: Item | None, until: Item | None, values: Values) -> list[tuple[str, Values]]:
        """Conditions that, one after the other, give the rows in (after, until]. Each adds to `values`.

        Rows with no tenant come last. An OR for them would keep the statement off the index.
        """
        if "tenant_id" not in self.types:
            return [self._between("found.id IS NOT NULL", ["id"], after, until, values)]
        low, high = (each and each.tenant_id is None for each in (after, until))
        stretches = []
        if not low:
            base = "found.id IS NOT NULL AND found.tenant_id IS NOT NULL"
            stretches.append(self._between(base, self.keys, after, None if high else until, values))
        if high or until is None:
            base = "found.id IS NOT NULL AND found.tenant_id IS NULL"
            stretches.append(self._between(base, ["id"], after if low else None, until, values))
        return stretches

    def _between(
        self, base: str, keys: list[str], after: Item | None, until: Item | None, given: Values
    ) -> tuple[str, Values]:
        conditions, values = [base], Values(given)
        for item, comparison in (after, ">"), (until, "<="):
            if item:
                bound = (f"{values.add(getattr(item, key))}::{self.type_of(key)}" for key in keys)
                conditions.append(f"(found.{', found.'.join(keys)}) {comparison} ({', '.join(bound)})")
        return " AND ".join(conditions), values

    # What only forEach reads.

    def check_since(self) -> None:
        if "since" in self.types and not self._is_one_of("since", "timestamptz", "timestamp", "date"):
            raise FindError("the column since must be a timestamp; cast it, as in: changed::timestamptz")

    @property
    def since(self) -> str:
        """In Unix seconds. A timestamp without a zone is read as UTC."""
        return "pg_catalog.date_part('epoch', found.since)" if "since" in self.types else "NULL::float8"

    @property
    def has_usable_id(self) -> str:
        long = [key for key in self.keys if not self._is_one_of(key, "int2", "int4", "int8", "uuid")]
        sizes = (f"coalesce(pg_catalog.octet_length(found.{key}::pg_catalog.text), 0)" for key in long)
        return " AND ".join(["found.id IS NOT NULL", *(f"{size} <= {MAX_ID_BYTES}" for size in sizes)])

    def timing(self, column: str) -> str:
        """Spelled as the manual's index spells it, or the server would not use that."""
        cast = "" if self._is_one_of(column, "text", "varchar") else "::pg_catalog.text"
        return f"coalesce(found.{column}{cast}, '')" if column in self.types else "''"

    @property
    def row(self) -> str:
        """A `Row`."""
        zone, cron = (_cut(self.timing(column), MAX_TIMING) for column in ("time_zone", "cron"))
        payload, args = (
            _cut(f"found.{column}", MAX_PAYLOAD_TEXT) if column in self.types else _NULL
            for column in ("payload", "args")
        )
        return f"{self.item}, {self.id_is_numeric}, {zone}, {cron}, {self.since}, {payload}, {args}"
