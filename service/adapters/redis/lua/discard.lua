-- Delete the entries ARGV[2...] from the end of a stream, which then goes on from the id ARGV[1].
-- A stream remembers its last id and its last deleted id. Each must be set back, in this order.
redis.call('XDEL', KEYS[1], unpack(ARGV, 2))
redis.call('XSETID', KEYS[1], ARGV[#ARGV], 'MAXDELETEDID', '0-1')
redis.call('XSETID', KEYS[1], ARGV[1])
