-- answers.csv is what PostgreSQL prints for these, after checkpointed.sql and logged.sql.
SELECT count(*) AS rows, sum(wei),
       md5(string_agg(concat_ws('|', wei, rate, history), ',' ORDER BY rate, wei))
FROM wallet;
SELECT wei FROM wallet WHERE rate > 1e19999;
