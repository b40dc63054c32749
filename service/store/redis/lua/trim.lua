-- Drop the events after the position ARGV[4] up to ARGV[5], and their index entries.
-- Nothing happens if another worker trimmed first, or a rebuild or restore has changed the build.
if not whole then return 0 end
if (redis.call('GET', KEYS[3]) or '') ~= ARGV[3] or trimmed ~= tonumber(ARGV[4]) then return 0 end
-- This goes first, so that nothing has changed if the user may not trim.
redis.call('XTRIM', KEYS[1], 'MINID', string.format('%d', ARGV[5] + 1))
apply_writes(6)
redis.call('HSET', KEYS[2], 'trimmed', ARGV[5])
return 1
