# From a code's parity checks to a generator matrix, some codewords and their syndromes.
#   gf2flow run jobs/hamming.yaml -o hamming.h5
nodes:
  checks:    {op: load, file: hamming.alist}
  rank:      {op: rank, input: checks}
  generator: {op: kernel, input: checks}
  messages:  {op: random, field: 1, rows: 8, cols: 11, seed: 1}
  codewords: {op: matmul, inputs: [messages, generator]}
  columns:   {op: transpose, input: checks}
  syndromes: {op: matmul, inputs: [codewords, columns]}   # all zero
outputs: [rank, generator, codewords, syndromes]
