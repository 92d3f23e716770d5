# From any row to any other, if the left side moves as stated then the right side does not fall.
language: order
search: dependencies
constraints: {min_support: auto}

example:
  data: {path: data/parcels.csv, columns: [service, weight_kg, price, days]}
