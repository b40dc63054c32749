-- Read how far the indexes reach and the stream is trimmed, from the heads in KEYS[2].
-- Until `upgrade.lua` has run on a shard, `size` has the first release's name, `indexed`.
local marks = redis.call('HMGET', KEYS[2], 'size', 'indexed', 'trimmed')
local size_field = marks[1] and 'size' or 'indexed'
local indexed, trimmed = tonumber(marks[1] or marks[2] or 0), tonumber(marks[3] or 0)
local whole = last_id == string.format('%d-0', indexed)
