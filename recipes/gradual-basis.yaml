# The rules from minimal generators to closed gradual itemsets: all other rules follow from them.
language: gradual-pairs
search: {use: gradual-rules, rules: basis, min_confidence: 0.8}
constraints: {min_support: {start: 0.3, max_patterns: 10000}}

example:
  data: {path: data/penguins.csv, ignore: [year]}
