# Débrouille: labels that stand for one identity, from a confusion matrix or from labelled rows.
# See docs/debrouille.md.
example:
  data: {path: data/confusion.csv}

data: {reader: labelled}
language:
  use: fuzzy
  min_score: 0.1
  concepts: of-pairs
  # With target.column, a classifier makes the matrix:
  classifier: extra-trees
  votes: probabilities
  balanced: true
  folds: 5
  min_rows: 5
search: cbo
filters: [pairs, cluster-score, {use: alias-groups, min_score: 0.6}]
summaries: [evaluation]
seed: 0
