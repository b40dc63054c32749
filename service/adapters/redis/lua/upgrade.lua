-- Shut out the first release, which knows no database, from the shard whose heads are KEYS[1].
-- To that release the shard now looks as if a rebuild were under way, so it reads and writes nothing.
local marks = redis.call('HMGET', KEYS[1], 'size', 'indexed')
if not marks[1] then
  redis.call('HSET', KEYS[1], 'size', marks[2] or 0, 'indexed', -1)
  redis.call('SET', KEYS[2], ARGV[1])
end
