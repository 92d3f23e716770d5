# Every convex polygon on two numeric columns, by ExtremePointsEnum. See docs/polygons.md.
language: polygon
search: extreme-points
constraints: {min_support: auto}

example:
  data: {path: data/penguins.csv, columns: [bill_length_mm, bill_depth_mm]}
  constraints: {min_support: 341}
  filters: [geometry]
