-- Take one step of a rebuild, unless another rebuild has taken the shard over.
local build = redis.call('GET', KEYS[1]) or ''
if build == ARGV[2] then return 1 end -- the step was taken, and its reply lost
if ARGV[1] ~= '' and build ~= ARGV[1] then return 0 end
apply_writes(3)
redis.call('SET', KEYS[1], ARGV[2])
return 1
