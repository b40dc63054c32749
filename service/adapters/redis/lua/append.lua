-- Append one command's events with their indexes, or write nothing.
-- A script is never rolled back, so every check comes before the first write.
local stream, heads, positions, command, references = unpack(KEYS, 1, 5)
local history, old_head, new_head, reference = unpack(ARGV, 3, 6)
local old_seq, transfers = tonumber(ARGV[7]), tonumber(ARGV[8])
local remember_seconds, count = ARGV[9], tonumber(ARGV[10])

local marks = redis.call('HMGET', heads, 'indexed', history)
if tonumber(marks[1] or 0) ~= size then return 'incomplete' end
if redis.call('EXISTS', command) == 1 then return 'repeated' end
if (marks[2] or '') ~= old_head then return 'stale' end
if redis.call('LLEN', positions) ~= old_seq then return 'incomplete' end
if reference ~= '' then
  if redis.call('HLEN', references) ~= transfers then return 'incomplete' end
  if redis.call('HEXISTS', references, reference) == 1 then return 'repeated' end
end

for n = 1, count do
  local position = string.format('%d', size + n)
  redis.call('XADD', stream, position .. '-0', 'e', ARGV[10 + n])
  redis.call('RPUSH', positions, position)
end
apply_writes(11 + count)
redis.call('SET', command, string.format('%d', old_seq + 1), 'EX', remember_seconds)
-- Last, so that a script that failed half way leaves the shard marked incomplete.
redis.call('HSET', heads, history, new_head, 'indexed', string.format('%d', size + count))
return size + count
