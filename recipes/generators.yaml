# Minimal generators: itemsets in which every item narrows the rows. See docs/concepts.md.
language: itemset
search: generators
constraints: {min_support: auto}

example:
  data: {path: data/groceries.fimi}
  constraints: {min_support: 4}
