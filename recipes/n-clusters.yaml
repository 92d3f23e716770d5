# Maximal boxes of similar values in an n-way array, given as one column for each axis and a last
# column of numbers. See docs/biclusters.md.
language: array
search: trimax
constraints: {min_support: auto}

example:
  data: {path: data/time-course.csv}
  search: {theta: 0.5, min_sizes: {gene: 2, condition: 2, hour: 2}}
