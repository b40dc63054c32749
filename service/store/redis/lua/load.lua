-- Add the events in ARGV[2...], each followed by its MAC, after the position ARGV[1], if the stream
-- ends there or is empty. Gives the position at which it ends.
local last = redis.call('XREVRANGE', KEYS[1], '+', '-', 'COUNT', 1)[1]
local size = tonumber(last and string.match(last[1], '^%d+') or ARGV[1])
if size ~= tonumber(ARGV[1]) then return size end
for n = 2, #ARGV, 2 do
  size = size + 1
  add_event(KEYS[1], string.format('%d', size), ARGV[n], ARGV[n + 1])
end
return size
