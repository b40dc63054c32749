-- One shard's cursor, totals and books, all as of one moment.
local cursor, totals, books = unpack(KEYS)
return {
  tonumber(redis.call('GET', cursor) or 0),
  redis.call('HGETALL', totals),
  redis.call('HGETALL', books),
}
