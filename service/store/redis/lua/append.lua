-- Append one command's events with their indexes, or write nothing.
-- A script is never rolled back, so every check comes before the first write.
local stream, heads, positions, dropped, command, references, transfers = unpack(KEYS, 1, 7)
local history, old_head, new_head, reference = unpack(ARGV, 3, 6)
local old_seq, old_transfers, searched = tonumber(ARGV[7]), tonumber(ARGV[8]), tonumber(ARGV[9])
local remember_seconds, count = ARGV[10], tonumber(ARGV[11])

if not whole then return 'incomplete' end
if redis.call('EXISTS', command) > 0 then return 'repeated' end
if (redis.call('HGET', heads, history) or '') ~= old_head then return 'stale' end
local earlier = trimmed > 0 and tonumber(redis.call('HGET', dropped, positions)) or 0
if earlier + redis.call('LLEN', positions) ~= old_seq then return 'incomplete' end
if reference ~= '' then
  local archived = tonumber(redis.call('HGET', dropped, transfers) or 0)
  if archived + redis.call('HLEN', references) ~= old_transfers then return 'incomplete' end
  if redis.call('HEXISTS', references, reference) == 1 then return 'repeated' end
  -- The caller must first search the database for the transfers that have left Redis.
  if archived > searched then return { archived } end
end

for n = 1, count do
  local position = string.format('%d', size + n)
  add_event(stream, position, ARGV[10 + 2 * n], ARGV[11 + 2 * n])
  redis.call('RPUSH', positions, position)
end
apply_writes(12 + 2 * count)
redis.call('SET', command, string.format('%d', old_seq + 1), 'EX', remember_seconds)
-- Last, so that a script that failed half way leaves the shard marked incomplete.
redis.call('HSET', heads, history, new_head, 'length', string.format('%d', size + count))
return size + count
