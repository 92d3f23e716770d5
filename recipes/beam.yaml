# Good subgroups quickly, by beam search with exact thresholds. See docs/exhaustive.md.
example:
  data: {path: data/penguins.csv}
  target: {column: species, value: Chinstrap}

language: table
measure: wracc
search: {use: beam, width: 20, depth: 6, selection: best}
constraints: {max_length: 3}
filters: [{use: top, k: 10}]
