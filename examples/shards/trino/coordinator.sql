-- Run on Trino. Each WHERE repeats its shard's range, so that Trino can skip the shard.

CREATE VIEW combined.default.trades AS
SELECT * FROM shard0.public.trades WHERE sym < 'M'
UNION ALL
SELECT * FROM shard1.public.trades WHERE sym >= 'M';

CREATE VIEW combined.default.priced_trades AS
SELECT * FROM shard0.public.priced_trades WHERE sym < 'M'
UNION ALL
SELECT * FROM shard1.public.priced_trades WHERE sym >= 'M';

CREATE VIEW combined.default.slippage AS
SELECT * FROM shard0.public.slippage WHERE sym < 'M'
UNION ALL
SELECT * FROM shard1.public.slippage WHERE sym >= 'M';
