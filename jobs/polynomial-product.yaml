# Multiplies 16 pairs of polynomials of degree below 2^14 over GF(2^128), column by column.
# Their values at twice as many points determine the products.
nodes:
  f:        {op: random, field: 128, rows: 16384, cols: 16, seed: 1}
  g:        {op: random, field: 128, rows: 16384, cols: 16, seed: 2}
  f_values: {op: encode, input: f, log_inv_rate: 1}
  g_values: {op: encode, input: g, log_inv_rate: 1}
  values:   {op: mul, inputs: [f_values, g_values]}
  product:  {op: idft, input: values}
outputs: [product]
