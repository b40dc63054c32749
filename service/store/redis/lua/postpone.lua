-- Move a member of a sorted set of times to a later one, if it is due.
local member, now, later = unpack(ARGV)
local due = redis.call('ZSCORE', KEYS[1], member)
if not due or tonumber(due) > tonumber(now) then return 0 end
redis.call('ZADD', KEYS[1], later, member)
return 1
