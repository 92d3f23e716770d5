# The exact best subgroups over every threshold, by branch and bound. See docs/exhaustive.md.
example:
  data: {path: data/penguins.csv}
  target: {column: species, value: Chinstrap}

language: table
measure: wracc
search: exhaustive
constraints: {max_length: 3}
budget: {seconds: 60, memory: 2GB}
filters: [{use: top, k: 10}]
