# The paper's Algorithm 1: gradual itemsets with no superset of equal support.
# It loses closed itemsets; the recipe gradual finds them all. See docs/gradual.md.
language: {use: gradual, min_columns: 1, mirrors: true}
search: frequent
constraints: {min_support: {start: 1, max_patterns: 10000}}
filters: [support-maximal]

example:
  data: {path: data/loans.csv}
