-- Run the writes that scripts.pack_writes flattened into ARGV, from index `at` on.
local function apply_writes(at)
  while at <= #ARGV do
    local last = at + 2 + tonumber(ARGV[at + 2])
    redis.call(ARGV[at], KEYS[tonumber(ARGV[at + 1])], unpack(ARGV, at + 3, last))
    at = last + 1
  end
end
