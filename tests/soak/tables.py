"""The soak's tables, and the contents of the two that never change."""

import bisect

ACCOUNTS = 200
OPENING_BALANCE = 1000
SYMBOLS = 8
QUOTES = 160_000
TRADES = 40_000

SETUP = f"""
CREATE TABLE accounts (id int PRIMARY KEY, balance bigint, payments int);
INSERT INTO accounts SELECT g, {OPENING_BALANCE}, 0 FROM generate_series(0, {ACCOUNTS - 1}) g;
CREATE TABLE events (client int, batch int, item int, note text);
CREATE TABLE quotes AS
  SELECT g AS id, 'S' || g % {SYMBOLS} AS sym, g * 10 AS ts, g * 7919 % 1009 AS bid
  FROM generate_series(0, {QUOTES - 1}) g;
CREATE TABLE trades AS
  SELECT g AS id, 'S' || g * 3 % {SYMBOLS} AS sym, g * 37 AS ts
  FROM generate_series(0, {TRADES - 1}) g;
"""

# By the quote's id.
BIDS = [quote * 7919 % 1009 for quote in range(QUOTES)]


def latest_bid(trade):
    quotes = range(trade * 3 % SYMBOLS, QUOTES, SYMBOLS)
    earlier = bisect.bisect_right(quotes, trade * 37, key=lambda quote: quote * 10)
    return BIDS[quotes[earlier - 1]] if earlier else None


# By the trade's id.
LATEST_BIDS = [latest_bid(trade) for trade in range(TRADES)]
