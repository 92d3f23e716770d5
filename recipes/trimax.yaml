# Maximal biclusters whose values differ by at most theta, by TriMax. See docs/biclusters.md.
language: bicluster
search: trimax
constraints: {min_support: auto}

example:
  data: {path: data/expression.csv}
  search: {theta: 0.5, min_rows: 3, min_columns: 3}
