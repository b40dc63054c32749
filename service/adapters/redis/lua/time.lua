-- The clock of the server that holds KEYS[1]. TIME by itself names no node of a cluster.
return redis.call('TIME')
