# result.h5 is what release 0.1.0 made of this job, on two ranks. Never make it again.
nodes:
  bits:     {op: random, field: 1, rows: 5, cols: 21, seed: 1}
  field8:   {op: random, field: 8, rows: 4, cols: 3, seed: 2}
  field16:  {op: random, field: 16, rows: 4, cols: 3, seed: 3}
  field32:  {op: random, field: 32, rows: 4, cols: 3, seed: 4}
  field64:  {op: random, field: 64, rows: 4, cols: 3, seed: 5}
  field128: {op: random, field: 128, rows: 4, cols: 3, seed: 6}
  tall:     {op: transpose, input: bits}
  empty:    {op: kernel, input: tall}
  number:   {op: rank, input: bits}
  listed:   {op: census, m: 8, k: 12..13, keep: {rank: 0..64}}
  swept:    {op: census, k: 8, method: sweep}
  range:    {op: census, k: 10, range: "1000:2000000"}
  shard:    {op: census, m: 7, k: 18, shard: 1/3}
outputs: [bits, field8, field16, field32, field64, field128, empty, number, listed, swept, range, shard]
