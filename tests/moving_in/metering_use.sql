\connect metering north
SELECT name, town, location, read_at FROM sites ORDER BY name;
SELECT town FROM sites ORDER BY town;
SELECT max(town), max(town COLLATE "C"), max(town COLLATE "de-x-icu"), upper(min(town)) FROM sites;
SELECT * FROM tenants;
SELECT id, name FROM tenants ORDER BY name;
TABLE own_tenant;
SELECT token FROM meters;
SELECT serial, media, trunc(mac), firmware FROM meters WHERE in_service @> date '2026-02-15' ORDER BY 1;
SELECT serial, jsonb_path_query(config, '$.channels[*] ? (@.scale > $least).name', '{"least": 7}') FROM meters ORDER BY 1;
SELECT count(*) FROM meters WHERE config @@ '$.firmware == "2.1"' AND 'gas' = ANY (media);
SELECT tableoid::regclass::text, quality, count(*), sum(kwh) FROM readings GROUP BY 1, 2 ORDER BY 1, 2;
SELECT count(*) FROM readings_jan;
SELECT count(*) FROM readings WHERE 1 / (meter - 3) > 0;
SELECT * FROM charges ORDER BY 1, 2;
SELECT * FROM usage('[2026-02-01,2026-02-08)') ORDER BY 1;
SELECT * FROM usage(least_quality => 'missing', during => '(,)') ORDER BY total DESC LIMIT 2;
SELECT m.serial, l.* FROM meters m, latest(m.id) l ORDER BY 1;
SELECT * FROM heavy_users ORDER BY 1;
SELECT fleet_size();
TABLE monthly;
COPY tariffs TO STDOUT (FORMAT csv);
INSERT INTO sites (name, location) VALUES ('Depot', point(1, 2)) RETURNING *;
INSERT INTO sites (name) VALUES ('ÖSTRA VERKET');
INSERT INTO sites (tenant, name) VALUES (2, 'Not ours');
INSERT INTO sites (id, name) VALUES (77, 'Numbered');
UPDATE meters SET config = config || '{"firmware": "3.0"}' WHERE id IN (2, 3) RETURNING id, firmware;
UPDATE meters SET config = '{"channels": [{"scale": 0}]}' WHERE id = 2;
UPDATE meters SET serial = 'mt-1' WHERE id = 2;
UPDATE meters SET serial = NULL WHERE id = 2;
UPDATE meters SET mac = NULL;
UPDATE readings SET wh = 1500, quality = 'estimated' WHERE meter IN (1, 3) AND ts < '2026-02-05';
UPDATE readings SET quality = 'measured' WHERE meter = 2;
UPDATE readings SET wh = -1, quality = 'estimated' WHERE meter = 2;
UPDATE readings SET ts = ts + interval '30 days', quality = 'estimated' WHERE meter = 4 AND ts < '2026-02-01';
INSERT INTO alarms (meter, ts, medium) VALUES (1, '2026-01-20Z', 'power') ON CONFLICT (meter) WHERE closed IS NULL DO NOTHING;
CALL close_alarms(1, '2026-03-01');
CALL close_alarms(3, '2026-03-01');
INSERT INTO alarms (meter, ts, medium) VALUES (1, '2026-01-20Z', 'power') RETURNING id;
INSERT INTO alarms (meter, ts, medium, closed) VALUES (1, '2026-01-21Z', 'power', '2026-01-22');
DELETE FROM sites WHERE name = 'annex' OR tenant = 2;
DELETE FROM readings;

\connect metering south
SELECT name, read_at AT TIME ZONE 'UTC' FROM sites;
SELECT meter, ts, closed, note FROM alarms ORDER BY 1;
SELECT medium, during, band, price FROM tariffs WHERE during && '[2026-03-01,)' AND band @> 5.0 ORDER BY 1;
SELECT sum(charge) FROM charges;
SET row_security = off;
SELECT count(*) FROM readings;

\connect metering gateway
SELECT fleet_size();
INSERT INTO readings (meter, ts, medium, wh) VALUES (3, '2026-02-02Z', 'water', 12.3456), (3, '2027-01-01Z', 'gas', DEFAULT);
INSERT INTO readings (meter, ts) VALUES (3, '2026-01-20Z');
INSERT INTO readings (meter, ts) VALUES (99, '2026-01-20Z');
INSERT INTO readings (meter, ts, medium) VALUES (3, '2026-01-02Z', 'steam');
INSERT INTO readings (meter, ts, quality) VALUES (3, '2026-01-02Z', 'estimated');
INSERT INTO readings (meter, ts, kwh) VALUES (3, '2026-01-02Z', 1);
INSERT INTO readings (meter, ts) VALUES (3, '2026-01-02Z') RETURNING kwh;
SELECT * FROM billing.usage('(,)');

\connect metering auditor
SELECT * FROM monthly ORDER BY 1, 2;
SELECT tenant, count(*), count(DISTINCT token) FROM sites s JOIN meters ON site = s.id GROUP BY 1 ORDER BY 1;
SELECT pg_has_role('pg_read_all_stats', 'USAGE');
DELETE FROM alarms;

\connect metering postgres
SET ROLE meter_owner;
INSERT INTO tariffs VALUES (1, 'gas', 'empty', NULL, 10);
INSERT INTO meters (site, serial) VALUES (1, 'ZZ-0001') RETURNING id, media, in_service, length(token::text);
DELETE FROM meters WHERE serial = 'ZZ-0001';
CREATE TABLE readings_mar PARTITION OF readings FOR VALUES FROM ('2026-03-01') TO ('2026-04-01');
CREATE TABLE readings_may PARTITION OF readings FOR VALUES FROM ('2026-05-01') TO ('2026-06-01');
ALTER TABLE readings DETACH PARTITION readings_jan;
DELETE FROM alarms WHERE ts < '2026-02-01';
ALTER TABLE readings DETACH PARTITION readings_jan;
ALTER TYPE medium ADD VALUE 'heat' AFTER 'power';
INSERT INTO readings (meter, ts, medium) VALUES (3, '2026-02-02Z', 'heat');
INSERT INTO readings (meter, ts, medium) VALUES (3, '2026-05-02Z', 'heat') RETURNING tableoid::regclass, *;
REFRESH MATERIALIZED VIEW CONCURRENTLY monthly;
DROP FUNCTION to_kwh;
DROP FUNCTION current_tenant;
DROP TYPE quality;
CREATE TABLE billing.invoices (total amount);
SELECT has_table_privilege('north', 'invoices', 'SELECT'), has_table_privilege('gateway', 'invoices', 'SELECT');
