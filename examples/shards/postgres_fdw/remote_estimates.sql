-- Optional: PostgreSQL asks each shard for its estimates with EXPLAIN, and so needs no ANALYZE.
-- AsofDB's costs are nanoseconds, so those of a round trip and of fetching a row must be too.
ALTER SERVER shard0 OPTIONS (
  use_remote_estimate 'true', fdw_startup_cost '200000', fdw_tuple_cost '1000');
ALTER SERVER shard1 OPTIONS (
  use_remote_estimate 'true', fdw_startup_cost '200000', fdw_tuple_cost '1000');
