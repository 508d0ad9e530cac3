"""The migration behind `basalt scan-sql`: a function that shows all tenants' stuck ids, and nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count

from basalt.finders.sql import identifier, qualified


@dataclass(frozen=True, slots=True)
class Scan:
    """What the function looks for, and who may call it. Names are as the catalogue has them."""

    table: tuple[str, str]
    function: tuple[str, str]
    tenant_column: str
    id_column: str
    condition: str
    """SQL that is true of a stuck row."""
    roles: tuple[str, ...]
    owner: str | None
    search_path: tuple[str, ...]
    row_cap: int
    for_each: Mapping[str, str]
    """The table's column for each of the further columns that forEach reads."""


def migration(scan: Scan) -> str:
    function = qualified(*scan.function)
    signature = f"{function}(integer, text, text)"
    columns = ", ".join(map(identifier, (scan.tenant_column, scan.id_column, *scan.for_each.values())))
    typed = {"id": scan.id_column, **scan.for_each}
    returned = ", ".join(f"{name} {qualified(*scan.table, column)}%TYPE" for name, column in typed.items())
    purpose = (
        f"Lets a Basalt Schedule list the rows of every tenant, and see only: {', '.join(typed)}."
        if scan.for_each
        else "Lets a Basalt Reconciler find stuck rows of every tenant, and see only their identifiers."
    )
    search_path = ", ".join(["pg_catalog", *map(identifier, scan.search_path), "pg_temp"])
    owner = f"ALTER FUNCTION {signature} OWNER TO {identifier(scan.owner)};\n" if scan.owner else ""
    return f"""\
-- {purpose}
-- The function runs as its owner, who must be able to read the table past row-level security.
BEGIN;

-- Check the names first, where a mistake gives a plain error.
DO {_text(f" BEGIN PERFORM {columns} FROM {qualified(*scan.table)} WHERE false; END ")};

-- The id keeps its column's type, and replacing a function cannot change what it returns.
DROP FUNCTION IF EXISTS {signature};

CREATE FUNCTION {function}(max_rows integer, after_tenant text, after_id text)
RETURNS TABLE (tenant_id text, {returned})
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET row_security = off
SET search_path = {search_path}
AS {_text(_body(scan))};

{owner}REVOKE ALL ON FUNCTION {signature} FROM PUBLIC;

-- Default privileges may have let other roles in.
DO {_text(_revoke_others(signature))};

GRANT EXECUTE ON FUNCTION {signature} TO {", ".join(map(identifier, scan.roles))};

-- One call now, so that a wrong condition, or an owner whom a policy binds, undoes the migration.
DO {_text(f" BEGIN PERFORM {function}(1, NULL, NULL); END ")};

COMMIT;
"""


def _body(scan: Scan) -> str:
    table = qualified(*scan.table)
    tenant, key = (qualified(scan.table[1], column) for column in (scan.tenant_column, scan.id_column))
    schema = identifier(scan.table[0])
    further = "".join(f", {qualified(scan.table[1], column)}" for column in scan.for_each.values())

    def rows(position: str) -> str:
        # `USING <` sorts by the operator that the comparison finds. A plain ORDER BY would disagree with it
        # for a type, such as citext, whose operators are outside the search path.
        return f"""RETURN QUERY
        SELECT {tenant}::text, {key}{further} FROM {table}
        WHERE {position} AND (
          {scan.condition}
        )
        ORDER BY {tenant} USING <, {key} USING < LIMIT basalt_page.room;"""

    # Each case has a statement of its own, which lets an index on (tenant, id) serve it.
    return f"""
#variable_conflict use_column
<<basalt_page>>
DECLARE
  room integer := least(greatest($1, 0), {scan.row_cap});
  given integer;
BEGIN
  IF $3 IS NULL THEN
    BEGIN
      {rows(f"{key} IS NOT NULL")}
    END;
  ELSIF $2 IS NOT NULL THEN
    <<basalt_after>> DECLARE
      tenant {schema}.{tenant}%TYPE := $2;
      id {schema}.{key}%TYPE := $3;
    BEGIN
      {rows(f"({tenant}, {key}) > (basalt_after.tenant, basalt_after.id) AND {key} IS NOT NULL")}
      -- Rows with no tenant come last.
      GET DIAGNOSTICS given = ROW_COUNT;
      room := room - given;
      {rows(f"{tenant} IS NULL AND {key} IS NOT NULL")}
    END;
  ELSE
    <<basalt_after>> DECLARE
      id {schema}.{key}%TYPE := $3;
    BEGIN
      {rows(f"{tenant} IS NULL AND {key} > basalt_after.id")}
    END;
  END IF;
END
"""


def _revoke_others(signature: str) -> str:
    return f"""
DECLARE
  target regprocedure := {_text(signature)};
  other regrole;
BEGIN
  FOR other IN
    SELECT DISTINCT acl.grantee FROM pg_catalog.pg_proc, pg_catalog.aclexplode(proacl) AS acl
    WHERE pg_proc.oid = target AND acl.grantee <> proowner
  LOOP
    EXECUTE pg_catalog.format('REVOKE ALL ON FUNCTION %s FROM %s CASCADE', target, other);
  END LOOP;
END
"""


def _text(content: str) -> str:
    """A string constant, in dollar quotes that nothing inside it can close."""
    tags = (f"$basalt{number or ''}$" for number in count())
    tag = next(tag for tag in tags if tag[:-1] not in content)
    return f"{tag}{content}{tag}"
