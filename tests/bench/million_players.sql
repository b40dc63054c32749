-- Rows for a million players, written straight into the read models. No event stands behind them.
-- {book} is a stored book that owes something. One player in 1,000 has a hand open, one in 10 is
-- closed, one in 100 excluded and one in 10,000 suspended. Half are owed nothing.
CREATE TEMPORARY TABLE made AS
WITH RECURSIVE numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n + 1 < {players})
SELECT n, n % 16 AS shard, 'brand:' || (1000000 + n) AS player,
  (n % 2) * (n % 9973 * 7919 % 100000 + 1) AS owed,
  '2026-01-' || (10 + n / 100000) || 'T' || (10 + n / 10000 % 10) || ':' || (10 + n / 200 % 50)
    || ':00.' || (100 + n % 200) || 'Z' AS at
FROM numbers;

INSERT INTO accounts (shard, player, opened_at, last_event_at, seamless, purse, stack, in_play,
  balance, hands_played, suspended, closed, excluded_until, hand_started_at, hand_moved_at,
  hand_table, hand_row, hand_payout, hand_stake, brand, currency, decimals)
SELECT shard, player, at, at, FALSE, owed, 0, 0, owed, 1, n % 10000 = 3, n % 10 = 2,
  CASE WHEN n % 100 = 5 THEN '2199-01-01T00:00:00.000Z' ELSE '' END,
  CASE WHEN n % 1000 = 1 THEN at END, at, 'ruby', 2, 15, 15, 'main', 'gold', 0
FROM made;

INSERT INTO books (shard, history, day, owed, book, brand, currency, decimals)
SELECT shard, 'player:' || player, '2026-02-01', owed, {book}, 'main', 'gold', 0 FROM made;

INSERT INTO day_end_books (shard, history, day, owed, book)
SELECT shard, 'player:' || player, substr(at, 1, 10), owed, {book} FROM made;

INSERT INTO player_transfers (shard, player, number, seq, position, at, type, amount, reference,
  provider, actor)
SELECT shard, player, 1, 3, 1, at, CASE WHEN n % 10000 = 0 THEN 'adjustment' ELSE 'deposit' END,
  owed + 1, 'T-' || n, 'psp-' || n % 3, 'staff:operator'
FROM made;

INSERT INTO actions (shard, position, at, type, actor, player, control, brand, currency, decimals)
SELECT shard, 1000000 + n, at, CASE WHEN n % 10000 = 0 THEN 'Adjusted' ELSE 'Deposited' END,
  CASE WHEN n % 10000 = 0 THEN 'staff:ops' ELSE 'staff:operator' END, player, n % 10000 = 0,
  'main', 'gold', 0
FROM made
