-- A history's head hash, snapshot, length and last position, all as of one moment.
local stream, heads, positions, snapshots = unpack(KEYS)
local marks = redis.call('HMGET', heads, 'indexed', ARGV[1])
if tonumber(marks[1] or 0) ~= redis.call('XLEN', stream) then return 'incomplete' end
return {
  marks[2] or '',
  redis.call('HGET', snapshots, ARGV[1]) or '',
  redis.call('LLEN', positions),
  tonumber(redis.call('LINDEX', positions, -1) or 0),
}
