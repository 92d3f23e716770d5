# Débrouille as the thesis prints it (Algorithm 9), with the cluster score corrected. Its last sort
# can bury true aliases; see docs/debrouille.md.
extends: debrouille.yaml
language:
  min_score: 1e-9  # any score above zero
  concepts: all
  classifier: knn
  votes: predictions
  balanced: false
  folds: 10
  max_rows: null
filters: [pairs, {use: cluster-score, above: 0.9, rank: true}]
