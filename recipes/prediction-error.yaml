# Where does a model fail? See docs/questions.md.
extends: discover
example:
  data: {path: data/campaign.csv, ignore: [arm, quarter]}
  target: {column: bought, columns: [score], value: null}

measure: prediction-error
