-- Read one of a history's lists, whose first items may have been dropped with their events.
-- Gives how many were dropped, and the items that remain of each first and last number in ARGV.
local list, dropped = KEYS[3], KEYS[4]
-- Refuse only during a rebuild, or if the indexes are gone. Unlike an append, a read still works
-- when the stream's end no longer matches the indexes.
if indexed < 0 or (indexed == 0 and size > 0) then return 'incomplete' end

local gone = tonumber(redis.call('HGET', dropped, list) or 0)
local found = { gone }
for span = 3, #ARGV, 2 do
  local first, last = math.max(ARGV[span] - gone, 1), ARGV[span + 1] - gone
  if first <= last then
    for _, item in ipairs(redis.call('LRANGE', list, first - 1, last - 1)) do
      found[#found + 1] = item
    end
  end
end
return found
