# Degenerated multivalued dependencies X -> Y | Z: rows equal on X are equal on Y or on Z.
# They are many: search.minimal keeps those that imply the others.
data:
  reader: verbatim
language: tolerance
search: dmvds
constraints: {min_support: auto}

example:
  data: {path: data/tuples.csv}
