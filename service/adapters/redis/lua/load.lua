-- Add the events ARGV[2...] after the position ARGV[1], if the stream ends there or is empty.
-- Gives the position at which it ends.
local last = redis.call('XREVRANGE', KEYS[1], '+', '-', 'COUNT', 1)[1]
local size = tonumber(last and string.match(last[1], '^%d+') or ARGV[1])
if size ~= tonumber(ARGV[1]) then return size end
for n = 2, #ARGV do
  redis.call('XADD', KEYS[1], string.format('%d-0', size + n - 1), 'e', ARGV[n])
end
return size + #ARGV - 1
