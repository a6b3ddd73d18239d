-- A small multi-tenant schema. psql's variables name its roles, which belong to the whole server.
CREATE SCHEMA tools;
CREATE EXTENSION "uuid-ossp" WITH SCHEMA tools;
CREATE EXTENSION btree_gist;
SET search_path = public, tools;

CREATE TABLE members (who name, tenant int);
CREATE TABLE readings (
  id uuid DEFAULT uuid_generate_v4(), tenant int, ts timestamptz, value float8, price numeric,
  tags jsonb) WITH (parallel_workers = 2);
INSERT INTO members VALUES (:'analyst', 1), (:'device', 2);
INSERT INTO readings (tenant, ts, value, price)
SELECT n % 3, timestamptz '2026-01-01' + n * interval '1 day', n, n FROM generate_series(1, 12) n;
CREATE INDEX ON readings USING gin (tags jsonb_path_ops);
CREATE INDEX ON readings USING gist (tenant);
CREATE INDEX ON readings USING brin (ts) WITH (pages_per_range = 16);
CREATE STATISTICS readings_by_tenant ON tenant, value FROM readings;
ALTER TABLE readings ALTER tenant SET STATISTICS 500, ALTER tags SET STORAGE MAIN,
  REPLICA IDENTITY FULL, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;

CREATE POLICY own_tenant ON readings
  USING (EXISTS (SELECT FROM members m WHERE m.tenant = readings.tenant AND who = current_user));
CREATE POLICY recent ON readings AS RESTRICTIVE FOR SELECT TO :analyst USING (ts > '2026-01-03');
CREATE POLICY plausible ON readings AS RESTRICTIVE FOR INSERT WITH CHECK (value < 100);
COMMENT ON POLICY recent ON readings IS 'older readings are archived';
CREATE VIEW totals WITH (security_invoker = true) AS SELECT sum(value) FROM readings;

GRANT SELECT ON members, totals TO PUBLIC;
GRANT SELECT (tenant, ts, value) ON readings TO :analyst;
GRANT SELECT, INSERT (tenant, value) ON readings TO :device;
