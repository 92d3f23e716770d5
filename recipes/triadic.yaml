# The maximal biclusters of every theta at once, as triadic concepts. See docs/biclusters.md.
language: bicluster
search: triadic
constraints: {min_support: auto}

example:
  data: {path: data/similar-values.csv}
