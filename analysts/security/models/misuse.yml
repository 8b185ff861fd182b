# What the misuse rules follow data to.
sinks:
  - {name: random.seed numpy.random.seed, rule: weak-random, args: 0 a seed}
