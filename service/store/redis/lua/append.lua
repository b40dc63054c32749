-- Append one command's events with their indexes, and give the last position. Gives 0, and writes
-- nothing, if the command is remembered or the history has moved on.
-- A script is never rolled back, so every check comes before the first write.
local stream, heads, positions, dropped, command = unpack(KEYS, 1, 5)
local history, old_head, new_head = unpack(ARGV, 3, 5)
local old_seq, remember_seconds, count = tonumber(ARGV[6]), ARGV[7], tonumber(ARGV[8])

if not whole then return 'incomplete' end
if redis.call('EXISTS', command) > 0 then return 0 end
if (redis.call('HGET', heads, history) or '') ~= old_head then return 0 end
local earlier = trimmed > 0 and tonumber(redis.call('HGET', dropped, positions)) or 0
if earlier + redis.call('LLEN', positions) ~= old_seq then return 'incomplete' end

for n = 1, count do
  local position = string.format('%d', size + n)
  add_event(stream, position, ARGV[7 + 2 * n], ARGV[8 + 2 * n])
  redis.call('RPUSH', positions, position)
end
apply_writes(9 + 2 * count)
redis.call('SET', command, string.format('%d', old_seq + 1), 'EX', remember_seconds)
-- Last, so that a script that failed half way leaves the shard marked incomplete.
redis.call('HSET', heads, history, new_head, 'length', string.format('%d', size + count))
return size + count
