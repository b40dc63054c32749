-- Add an event with its tag. Only the script knows the position, so it binds the caller's MAC to
-- that. The MAC itself is not stored, so a reader of Redis cannot tag the event for another position.
local function add_event(stream, position, event, mac)
  local tag = string.sub(redis.sha1hex(mac .. position), 1, 24)
  redis.call('XADD', stream, position .. '-0', 'e', event, 't', tag)
end
