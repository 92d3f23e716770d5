# The whole lattice of gradual concepts. For its diagram, add: --output lattice.svg
language: {use: gradual, min_columns: 0, mirrors: true, equalities: true}
search: cbo
constraints: {min_support: {start: 0, max_patterns: 10000}}
filters: [cover-relation]

example:
  data: {path: data/loans.csv}
  filters: [gradual-generators, gradual-sequences, cover-relation]
