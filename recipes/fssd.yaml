# FSSD: a few subgroups whose union best matches the target. See docs/exhaustive.md.
example:
  data: {path: data/penguins.csv}
  target: {column: sex, value: male}

language: table
measure: wracc
search: {use: fssd, k: 5}
budget: {seconds: 60, memory: 2GB}
