-- answers.csv is what that release printed for these in the database "market".
SELECT * FROM priced ORDER BY sym, ts;
SELECT id, n FROM (SELECT id, row_number() OVER () AS n FROM quotes) q WHERE n < 4 OR n > 8993;
SELECT count(*), sum(bid) FROM quotes;
