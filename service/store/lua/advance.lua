-- Move a reader's cursor and store its results, unless a twin got there first.
if (redis.call('GET', KEYS[1]) or '0') ~= ARGV[1] then return 0 end
-- The cursor goes first: should a write fail, the batch is not counted again on every retry.
redis.call('SET', KEYS[1], ARGV[2])
apply_writes(3)
return 1
