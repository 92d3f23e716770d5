# The concepts of an n-way relation, given as one column for each axis. See docs/biclusters.md.
language: relation
search: triadic
constraints: {min_support: auto}

example:
  data: {path: data/offers.csv}
