#!lua flags=allow-oom
-- A write for WAIT to wait on. It leaves no key, and costs the primary no sync.
redis.set_repl(redis.REPL_REPLICA)
redis.call('SET', KEYS[1], '')
return redis.call('DEL', KEYS[1])
