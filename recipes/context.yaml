# Lists each row with its items, after scaling. To convert or export a context, add
# --format cxt, fimi, cross-table or baskets.
language: itemset
search: rows

example:
  data: {path: data/penguins.csv, columns: [species, island, body_mass_g]}
