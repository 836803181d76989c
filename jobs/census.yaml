# Two censuses in one result file:  gf2flow run jobs/census.yaml -o census.h5
nodes:
  small: {op: census, m: 6, k: 2..16}
  low_rank:
    op: census
    m: 7
    k: 12
    by: [rank, dimension]
    keep: {rank: 0..40} # also list the classes of low rank
outputs: [small, low_rank]
