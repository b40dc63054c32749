-- The positions of a history's events, parted by spaces, for each first and last seq in ARGV.
local heads, positions = KEYS[2], KEYS[3]
-- Indexes that once were whole may be read though the stream was damaged since.
local indexed = tonumber(redis.call('HGET', heads, 'indexed') or 0)
if indexed < 0 or (indexed == 0 and size > 0) then return 'incomplete' end

local found = {}
for span = 3, #ARGV, 2 do
  local wanted = redis.call('LRANGE', positions, ARGV[span] - 1, ARGV[span + 1] - 1)
  found[#found + 1] = table.concat(wanted, ' ')
end
return table.concat(found, ' ')
