# Subgroups in which two numbers relate as they do not in the whole table. See docs/targets.md.
extends: top-subgroups
example:
  data: {path: data/penguins.csv}
  target: {column: bill_depth_mm, columns: [bill_length_mm], value: null}

measure: correlation  # or slope: that of target.column on the other
constraints: {min_support: 20}
