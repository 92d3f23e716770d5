# Association rules, with their support, confidence and lift.
# For a top list, add: filters: [{use: rank, by: lift, k: 20}]
language: itemset
search: {use: rules, min_confidence: 0.8, max_conclusion: 1}
constraints: {min_support: {start: 0.1}}

example:
  data: {path: data/penguins.csv, columns: [species, island, sex, body_mass_g]}
  filters: [{use: rank, by: lift, k: 20}]
