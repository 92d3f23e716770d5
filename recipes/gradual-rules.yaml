# Gradual rules with their confidence, by concordant pairs. See docs/gradual.md.
language: gradual-pairs
search: {use: gradual-rules, rules: all, min_confidence: 0.8}
constraints: {min_support: {start: 0.3, max_patterns: 10000}}

example:
  data: {path: data/penguins.csv, ignore: [year]}
