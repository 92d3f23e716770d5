# The lattice of a table's partitions: its closed sets of columns. Support counts columns.
# With language: tolerance, the lattice behind degenerated multivalued dependencies.
data:
  reader: verbatim
language: partition
search: cbo
constraints: {min_support: {start: 0}}

example:
  data: {path: data/tuples.csv}
