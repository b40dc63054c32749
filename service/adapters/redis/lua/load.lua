-- A history's head hash, snapshot, length and last position, all as of one moment.
local heads, positions, snapshots = unpack(KEYS, 2, 4)
local marks = redis.call('HMGET', heads, 'indexed', ARGV[3])
if tonumber(marks[1] or 0) ~= size then return 'incomplete' end
return {
  marks[2] or '',
  redis.call('HGET', snapshots, ARGV[3]) or '',
  redis.call('LLEN', positions),
  tonumber(redis.call('LINDEX', positions, -1) or 0),
}
