-- Give fakeredis's scripts `redis.sha1hex`, which Redis has. fakeredis loads this as a Lua module.
if redis then
  redis.sha1hex = python.eval("lambda text: __import__('hashlib').sha1(text).hexdigest().encode()")
end
return false -- so that Lua runs this again once fakeredis has made `redis`
