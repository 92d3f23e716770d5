# The Duquenne-Guigues basis: the fewest implications from which every other one follows.
# With min_support 1 or more, it leaves out the premises that too few rows have.
language: itemset
search: basis
constraints: {min_support: {start: 0, max_patterns: 10000}}

example:
  data: {path: data/penguins.csv, columns: [species, island, sex]}
