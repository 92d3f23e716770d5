# Every itemset that at least min_support rows have. See docs/concepts.md.
language: itemset
search: frequent
constraints: {min_support: auto}

example:
  data: {path: data/groceries.fimi}
  constraints: {min_support: 4}
