# Redis.
aliases:
  - {name: "redis.{StrictRedis,from_url,Redis.from_url,asyncio.Redis,asyncio.from_url}", type: redis.Redis}
sources:
  - {name: "redis.Redis.{blpop,brpop,lpop,rpop,xread,xreadgroup,pubsub.listen,pubsub.get_message}", kind: message}
sinks:
  - {name: redis.Redis.eval, rule: code-injection, args: 0 script}
