# A graph with a fused group, a cached node and a gate. Plan it before and after running it:
#   gf2flow plan jobs/cached.yaml
#   gf2flow run jobs/cached.yaml -o cached.h5
nodes:
  data: {op: random, field: 32, rows: 65536, cols: 16, seed: 1}
  noise: {op: random, field: 32, rows: 65536, cols: 16, seed: 2}
  mask: {op: random, field: 32, rows: 65536, cols: 16, seed: 3}

  # These three are one pass over memory, and the last is kept in the cache.
  errors: {op: and, inputs: [noise, mask]}
  received: {op: xor, inputs: [data, errors]}
  weighted: {op: mul, inputs: [received, mask], cache: true}

  # Off, this passes its first input on. Switch it on with --set erased.when=true
  erased: {op: andnot, inputs: [weighted, noise], when: false}

  # The extensions share their inverse transform.
  doubled: {op: lde, input: erased, added_bits: 1}
  quadrupled: {op: lde, input: erased, added_bits: 2}
outputs: [doubled, quadrupled]
