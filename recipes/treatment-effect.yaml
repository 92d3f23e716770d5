# Who responds to a randomised treatment? See docs/questions.md.
extends: discover
example:
  data: {path: data/campaign.csv, ignore: [quarter, score]}
  target: {column: bought, columns: [arm], value: null}

measure: treatment-effect
