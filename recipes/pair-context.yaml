# The concepts of a small table's pairs of rows: the lattice of `partitions`.
data:
  reader: row-pairs
language: itemset
search: cbo
constraints: {min_support: {start: 0}}

example:
  data: {path: data/tuples.csv}
