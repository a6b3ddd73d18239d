-- A schema with every kind of user-defined, range and generated column.
CREATE SCHEMA kinds;
CREATE TYPE kinds.level AS ENUM ('low', 'high');
ALTER TYPE kinds.level ADD VALUE 'so-so, "really"' BEFORE 'high';
CREATE TYPE "Side" AS ENUM ('buy', 'sell');
CREATE DOMAIN share AS numeric(4, 3) DEFAULT 0.5 CHECK (VALUE BETWEEN 0 AND 1);
CREATE DOMAIN code AS varchar(8) COLLATE "C" NOT NULL DEFAULT 'X' CHECK (VALUE ~ '^[A-Z]+$');
CREATE DOMAIN kinds.calm AS kinds.level DEFAULT 'low' CHECK (VALUE <> 'high');
CREATE DOMAIN shares AS share[];
COMMENT ON TYPE kinds.level IS 'How bad';
COMMENT ON DOMAIN share IS 'Of one';
COMMENT ON CONSTRAINT share_check ON DOMAIN share IS 'No more than all';
REVOKE USAGE ON TYPE "Side" FROM PUBLIC;

CREATE TABLE meters (
  id serial PRIMARY KEY,
  tag code,
  level kinds.level DEFAULT 'low' CHECK (level <> 'high' OR id > 1),
  usual kinds.calm,
  sides "Side"[] DEFAULT '{buy}',
  part share,
  parts shares,
  mac macaddr,
  place point,
  read_at time(3) with time zone,
  valid tstzrange,
  days daterange,
  band numrange,
  serials int8range,
  percent numeric GENERATED ALWAYS AS (part * 100) STORED,
  is_urgent bool GENERATED ALWAYS AS (level > 'low') STORED
);
CREATE UNIQUE INDEX one_high ON meters (tag) WHERE level = 'high';
CREATE INDEX ON meters USING gist (valid);
CREATE VIEW urgent AS
  SELECT id, level, part, (id / 10.0)::share AS tenth FROM meters
  WHERE level IN ('high', 'so-so, "really"') AND valid @> timestamptz '2026-01-15 00:00+00';

INSERT INTO meters DEFAULT VALUES;
INSERT INTO meters (tag, level, sides, part, parts, mac, place, read_at, valid, days, band, serials)
VALUES ('A', 'high', '{sell,NULL}', 0.125, '{0,1}', '08:00:2b:01:02:03', '(1.5,-2)', '06:00:00.5-03:30',
        '[2026-01-01 00:00+00,)', '(2026-01-01,2026-02-01]', '(1.50,2]', 'empty'),
       ('B', 'so-so, "really"', '{}', 1, NULL, 'ff:ff:ff:ff:ff:ff', '(0,1e30)', '24:00+00',
        '(,2026-02-01 00:00+00]', '[-infinity,infinity)', '(,)', '[-9000000000,9000000000]');
ALTER DOMAIN share ADD CONSTRAINT not_all CHECK (VALUE < 1) NOT VALID;
