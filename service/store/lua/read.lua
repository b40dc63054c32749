-- The position and bytes of a history's events, for each first and last seq in ARGV.
local stream, heads, positions = unpack(KEYS)
-- Indexes that once were whole may be read though the stream was damaged since.
local indexed = tonumber(redis.call('HGET', heads, 'indexed') or 0)
if indexed < 0 or (indexed == 0 and size > 0) then return 'incomplete' end

local found, count = {}, 0
for span = 3, #ARGV, 2 do
  local wanted = redis.call('LRANGE', positions, ARGV[span] - 1, ARGV[span + 1] - 1)
  local first = 1
  for last = 1, #wanted do
    -- One XRANGE serves each run of neighbouring positions.
    if last == #wanted or wanted[last + 1] - wanted[last] ~= 1 then
      local entries = redis.call('XRANGE', stream, wanted[first], wanted[last])
      if #entries ~= last - first + 1 then return 'missing' end
      for n, entry in ipairs(entries) do
        found[count + 1], found[count + 2] = wanted[first] + n - 1, entry[2][2]
        count = count + 2
      end
      first = last + 1
    end
  end
end
return found
