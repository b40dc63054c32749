-- Read how far the indexes reach and the stream is trimmed, from the heads in KEYS[2].
local marks = redis.call('HMGET', KEYS[2], 'length', 'trimmed')
local indexed, trimmed = tonumber(marks[1] or 0), tonumber(marks[2] or 0)
local whole = last_id == string.format('%d-0', indexed)
