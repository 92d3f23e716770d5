# All minimal functional dependencies, with cells compared as text. See docs/dependencies.md.
# Set search.max_error to allow a share of rows that break them.
data:
  reader: verbatim
language: partition
search: dependencies
budget: {output: 1000000}  # a table with few rows and many columns has millions

example:
  data: {path: data/parcels.csv}
