-- Delete the entries ARGV[3...] that follow the position ARGV[1] of a stream, whose heads are KEYS[2].
-- If the shard's size is no longer ARGV[2], play has gone on, and those ids may now be events.
local size = tonumber(ARGV[1])
if (redis.call('HGET', KEYS[2], 'length') or '0') ~= ARGV[2] then return end
redis.call('XDEL', KEYS[1], unpack(ARGV, 3))
if redis.call('XRANGE', KEYS[1], '(' .. ARGV[1] .. '-0', '+', 'COUNT', 1)[1] then return end
-- A stream remembers its last id and its last deleted id. Each must be set back, in this order.
redis.call('XSETID', KEYS[1], '18446744073709551615-18446744073709551615', 'MAXDELETEDID', '0-1')
redis.call('XSETID', KEYS[1], size > 0 and ARGV[1] .. '-0' or '0-1')
