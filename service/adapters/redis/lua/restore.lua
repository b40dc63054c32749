-- Add the events ARGV[2...] if the stream ends at the position ARGV[1], and give its length.
local size = redis.call('XLEN', KEYS[1])
if size ~= tonumber(ARGV[1]) then return size end
for n = 2, #ARGV do
  redis.call('XADD', KEYS[1], string.format('%d-0', size + n - 1), 'e', ARGV[n])
end
return size + #ARGV - 1
