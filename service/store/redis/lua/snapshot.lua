-- A history's head hash, snapshot, length and last position, all as of one moment.
local heads, positions, dropped, snapshots = unpack(KEYS, 2, 5)
local history = ARGV[3]
if not whole then return 'incomplete' end
local gone = redis.call('HMGET', dropped, positions, history)
return {
  redis.call('HGET', heads, history) or '',
  redis.call('HGET', snapshots, history) or '',
  tonumber(gone[1] or 0) + redis.call('LLEN', positions),
  tonumber(redis.call('LINDEX', positions, -1) or gone[2] or 0),
}
