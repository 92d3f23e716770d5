# Rows that are similar on the left side are similar on the right. A column with no tolerance must
# be equal.
language: similarity
search: dependencies
constraints: {min_support: auto}

example:
  data: {path: data/parcels.csv, columns: [service, weight_kg, price, days]}
  language: {tolerances: {weight_kg: 0.5, price: 1, days: 1}}
