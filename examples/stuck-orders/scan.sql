-- Lets a Basalt Reconciler find stuck rows of every tenant, and see only their identifiers.
-- The function runs as its owner, who must be able to read the table past row-level security.
BEGIN;

-- Check the names first, where a mistake gives a plain error.
DO $basalt$ BEGIN PERFORM "tenant_id", "id" FROM "public"."orders" WHERE false; END $basalt$;

-- The id keeps its column's type, and replacing a function cannot change what it returns.
DROP FUNCTION IF EXISTS "public"."basalt_scan_orders"(integer, text, text);

CREATE FUNCTION "public"."basalt_scan_orders"(max_rows integer, after_tenant text, after_id text)
RETURNS TABLE (tenant_id text, id "public"."orders"."id"%TYPE)
LANGUAGE plpgsql STABLE SECURITY DEFINER
SET row_security = off
SET search_path = pg_catalog, pg_temp
AS $basalt$
#variable_conflict use_column
<<basalt_page>>
DECLARE
  room integer := least(greatest($1, 0), 1000);
  given integer;
BEGIN
  IF $3 IS NULL THEN
    BEGIN
      RETURN QUERY
        SELECT "orders"."tenant_id"::text, "orders"."id" FROM "public"."orders"
        WHERE "orders"."id" IS NOT NULL AND (
          status = 'processing' and updated_at < now() - interval '15 min'
        )
        ORDER BY "orders"."tenant_id" USING <, "orders"."id" USING < LIMIT basalt_page.room;
    END;
  ELSIF $2 IS NOT NULL THEN
    <<basalt_after>> DECLARE
      tenant "public"."orders"."tenant_id"%TYPE := $2;
      id "public"."orders"."id"%TYPE := $3;
    BEGIN
      RETURN QUERY
        SELECT "orders"."tenant_id"::text, "orders"."id" FROM "public"."orders"
        WHERE ("orders"."tenant_id", "orders"."id") > (basalt_after.tenant, basalt_after.id) AND "orders"."id" IS NOT NULL AND (
          status = 'processing' and updated_at < now() - interval '15 min'
        )
        ORDER BY "orders"."tenant_id" USING <, "orders"."id" USING < LIMIT basalt_page.room;
      -- Rows with no tenant come last.
      GET DIAGNOSTICS given = ROW_COUNT;
      room := room - given;
      RETURN QUERY
        SELECT "orders"."tenant_id"::text, "orders"."id" FROM "public"."orders"
        WHERE "orders"."tenant_id" IS NULL AND "orders"."id" IS NOT NULL AND (
          status = 'processing' and updated_at < now() - interval '15 min'
        )
        ORDER BY "orders"."tenant_id" USING <, "orders"."id" USING < LIMIT basalt_page.room;
    END;
  ELSE
    <<basalt_after>> DECLARE
      id "public"."orders"."id"%TYPE := $3;
    BEGIN
      RETURN QUERY
        SELECT "orders"."tenant_id"::text, "orders"."id" FROM "public"."orders"
        WHERE "orders"."tenant_id" IS NULL AND "orders"."id" > basalt_after.id AND (
          status = 'processing' and updated_at < now() - interval '15 min'
        )
        ORDER BY "orders"."tenant_id" USING <, "orders"."id" USING < LIMIT basalt_page.room;
    END;
  END IF;
END
$basalt$;

REVOKE ALL ON FUNCTION "public"."basalt_scan_orders"(integer, text, text) FROM PUBLIC;

-- Default privileges may have let other roles in.
DO $basalt1$
DECLARE
  target regprocedure := $basalt$"public"."basalt_scan_orders"(integer, text, text)$basalt$;
  other regrole;
BEGIN
  FOR other IN
    SELECT DISTINCT acl.grantee FROM pg_catalog.pg_proc, pg_catalog.aclexplode(proacl) AS acl
    WHERE pg_proc.oid = target AND acl.grantee <> proowner
  LOOP
    EXECUTE pg_catalog.format('REVOKE ALL ON FUNCTION %s FROM %s CASCADE', target, other);
  END LOOP;
END
$basalt1$;

GRANT EXECUTE ON FUNCTION "public"."basalt_scan_orders"(integer, text, text) TO "sweeper";

-- One call now, so that a wrong condition, or an owner whom a policy binds, undoes the migration.
DO $basalt$ BEGIN PERFORM "public"."basalt_scan_orders"(1, NULL, NULL); END $basalt$;

COMMIT;
