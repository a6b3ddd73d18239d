-- answers.csv is what PostgreSQL prints for these, after checkpointed.sql and logged.sql.
SELECT count(*) AS rows, md5(string_agg(
  concat_ws('|', id, ts, day, sym, price, ratio, amount, venue, session, note, source), ',' ORDER BY id))
FROM market.trades;
SELECT count(*) AS matches FROM market.trades WHERE sym = 'IBM' AND day < '2024-03-01' AND price > 105;
SELECT * FROM market.volume ORDER BY sym;
SELECT * FROM kinds ORDER BY id;
SELECT sum(g), to_regclass('gone') IS NULL AS is_gone FROM bulk;
SELECT nextval('market.trades_id_seq') AS trade, nextval('kinds_id_seq') AS kind;
