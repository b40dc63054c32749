-- Stop unless the stream KEYS[1] reaches the position ARGV[1], and the event there, if Redis still
-- has it, holds the text ARGV[2]. A trimmed stream's length says nothing, so its last id is read.
local last = redis.call('XREVRANGE', KEYS[1], '+', '-', 'COUNT', 1)[1]
local last_id = last and last[1] or '0-0'
local size = tonumber(string.match(last_id, '^%d+'))
if size < tonumber(ARGV[1]) then return 'behind' end
if ARGV[2] ~= '' then
  local id = ARGV[1] .. '-0'
  local entry = id == last_id and last or redis.call('XRANGE', KEYS[1], id, id)[1]
  if entry and not string.find(entry[2][2], ARGV[2], 1, true) then return 'behind' end
end
