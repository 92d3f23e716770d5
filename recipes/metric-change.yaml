# Why did a metric change between two periods? See docs/questions.md.
extends: discover
example:
  data: {path: data/campaign.csv, ignore: [arm, score]}
  target: {column: bought, columns: [quarter], value: null}

measure: metric-change
