-- What a database holds: its definitions, in so far as both servers spell them alike, and its rows.
SET search_path = '';
SELECT datname, datdba::regrole, datlocprovider, daticulocale, datcollate,
       ARRAY(SELECT unnest(datacl)::text COLLATE "C" ORDER BY 1), shobj_description(oid, 'pg_database')
FROM pg_database WHERE datname = current_database();
CREATE TEMPORARY VIEW schemas AS
  SELECT oid FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema)';
CREATE TEMPORARY VIEW relations AS
  SELECT oid, oid::regclass::text COLLATE "C" AS name, relkind FROM pg_class
  WHERE relnamespace IN (TABLE schemas);

SELECT name, c.relkind, relowner::regrole, ARRAY(SELECT unnest(relacl)::text COLLATE "C" ORDER BY 1),
       relrowsecurity, relforcerowsecurity, pg_get_expr(relpartbound, oid),
       (SELECT inhparent::regclass FROM pg_inherits WHERE inhrelid = c.oid)
FROM relations JOIN pg_class c USING (oid) ORDER BY 1;
SELECT name, attname, format_type(atttypid, atttypmod), attnotnull, atthasdef, attidentity,
       attgenerated, (SELECT collname FROM pg_collation c WHERE c.oid = attcollation),
       attacl, col_description(oid, attnum)
FROM relations JOIN pg_attribute ON attrelid = oid
WHERE attnum > 0 AND NOT attisdropped AND relkind IN ('r', 'p', 'v', 'm') ORDER BY name, attnum;
SELECT name, indisunique, indisvalid FROM relations JOIN pg_index ON indexrelid = oid ORDER BY 1;
SELECT name, conname, contype, convalidated, condeferrable
FROM relations r JOIN pg_constraint ON conrelid = r.oid WHERE conparentid = 0 ORDER BY 1, 2;
SELECT schemaname, tablename, policyname, permissive, roles, cmd FROM pg_policies ORDER BY 1, 2, 3;
SELECT typname, typtype, typowner::regrole, typnotnull, obj_description(oid, 'pg_type'),
       ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder)
FROM pg_type t WHERE typtype IN ('e', 'd') AND typnamespace IN (TABLE schemas) ORDER BY 1;
SELECT proname, pg_get_function_arguments(oid) COLLATE "C", pg_get_function_result(oid), prokind,
       provolatile, prosecdef, proconfig, proowner::regrole,
       ARRAY(SELECT unnest(proacl)::text COLLATE "C" ORDER BY 1), obj_description(oid, 'pg_proc')
FROM pg_proc WHERE pronamespace IN (TABLE schemas) AND proname !~ '^(uuid_|gbt)|_dist$' ORDER BY 1, 2;
SELECT schemaname, sequencename, increment_by, last_value FROM pg_sequences ORDER BY 1, 2;

SELECT format('SELECT %L, t::text COLLATE "C" FROM %s t ORDER BY 2', name, name)
FROM relations WHERE relkind IN ('r', 'p', 'm') ORDER BY name \gexec
