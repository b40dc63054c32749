-- Stop unless the stream reaches the position ARGV[1], and the event there has the text ARGV[2].
local size = redis.call('XLEN', KEYS[1])
if size < tonumber(ARGV[1]) or ARGV[2] ~= '' then
  local entry = redis.call('XRANGE', KEYS[1], ARGV[1], '+', 'COUNT', 1)[1]
  if not (entry and string.find(entry[2][2], ARGV[2], 1, true)) then return 'behind' end
end
