# Maximal biclusters whose values are similar within each column. See docs/biclusters.md.
language: bicluster
search: similar-columns
constraints: {min_support: auto}

example:
  data: {path: data/expression.csv}
  search: {theta: 0.5, min_rows: 4, min_columns: 3}
