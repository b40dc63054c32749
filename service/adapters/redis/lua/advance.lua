-- Move a cursor and store its results, unless a twin got there first or a rebuild came between.
local found = redis.call('MGET', KEYS[1], KEYS[2])
if (found[1] or '0') ~= ARGV[1] or (found[2] or '') ~= ARGV[3] then return 0 end
-- The cursor goes first: should a write fail, the batch is not counted again on every retry.
redis.call('SET', KEYS[1], ARGV[2])
apply_writes(4)
return 1
