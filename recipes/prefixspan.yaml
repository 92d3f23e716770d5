# PrefixSpan: every frequent sequence of itemsets. See docs/sequences.md.
data: {reader: sequences}
language: sequence
search: prefixspan
constraints: {min_support: {start: 0.1}}

example:
  data: {path: data/visits.spmf}
  constraints: {min_support: 0.25}
