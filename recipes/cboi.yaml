# Concepts by CbOi. Set search.implications to a file of implications between single items.
extends: concepts
search: cboi

example:
  data: {path: data/groceries.fimi}
  search: {implications: data/groceries.implications}
