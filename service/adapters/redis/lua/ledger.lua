-- One shard's cursor, totals, books and build, all as of one moment.
local cursor, totals, books, build = unpack(KEYS)
return {
  tonumber(redis.call('GET', cursor) or 0),
  redis.call('HGETALL', totals),
  redis.call('HGETALL', books),
  redis.call('GET', build) or '',
}
