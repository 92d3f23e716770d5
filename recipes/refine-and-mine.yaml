# RefineAndMine: the best relevant subgroups, with guarantees at any time.
# See docs/refine-and-mine.md.
example:
  data: {path: data/penguins.csv}
  target: {column: species, value: Chinstrap}

language: table
measure: informedness
search:
  use: refine-and-mine
  mode: prove
  discretisation: {use: equal-frequency, bins: 3}
  next_cut: bound
budget: {seconds: 60, memory: 2GB}
filters: [relevant, {use: top, k: 10}]
seed: 0
