# Formal concepts, or closed itemsets, by Close-by-One. See docs/concepts.md.
# min_support 0 gives the whole lattice; from 1 on, no concept has an empty extent.
language: itemset
search: cbo
constraints: {min_support: {start: 0, max_patterns: 500000}}

example:
  data: {path: data/solids.cxt}
