# Closed interval patterns of the numeric columns, by MinIntChange. See docs/intervals.md.
language: interval
search: cbo
constraints: {min_support: auto}

example:
  data: {path: data/penguins.csv, columns: [bill_length_mm, flipper_length_mm]}
  constraints: {min_support: 338}
