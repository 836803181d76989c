# stopped.h5.checkpoint is what release 0.1.0 left of this job at --max-time. Never make it again.
nodes:
  bits:    {op: random, field: 1, rows: 9000, cols: 9000, seed: 1}
  number:  {op: rank, input: bits}
  swept:   {op: census, k: 10, method: sweep}
  classes: {op: census, m: 7, k: 18, keep: {rank: 0..40}}
outputs: [number, swept, classes]
