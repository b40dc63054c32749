-- Store the snapshot ARGV[3] of the history ARGV[1], if the history still ends at the hash ARGV[2].
if redis.call('HGET', KEYS[1], ARGV[1]) == ARGV[2] then
  redis.call('HSET', KEYS[2], ARGV[1], ARGV[3])
end
