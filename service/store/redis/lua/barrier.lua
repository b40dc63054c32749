#!lua flags=allow-oom
-- A dummy write, since WAIT only waits for writes made on its own connection. It leaves no key, and
-- goes to the replicas but not to the append-only file, so it costs the primary no fsync.
redis.set_repl(redis.REPL_REPLICA)
redis.call('SET', KEYS[1], '')
return redis.call('DEL', KEYS[1])
