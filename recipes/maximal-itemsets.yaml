# The frequent itemsets that have no frequent superset. See docs/concepts.md.
language: itemset
search: maximal
constraints: {min_support: auto}

example:
  data: {path: data/groceries.fimi}
  constraints: {min_support: 4}
