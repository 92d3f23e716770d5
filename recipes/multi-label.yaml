# Subgroups, each with the subset of labels that it holds most. See docs/targets.md.
extends: top-subgroups
example:
  data: {path: data/scents.csv}
  target: {column: fruity.., value: null}

measure: {use: label-f-beta, max_labels: 3, relative: true, weighted: true}
