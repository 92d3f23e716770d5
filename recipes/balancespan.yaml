# BalanceSpan: the strategies of a two-player game, and how often each wins. See docs/sequences.md.
data:
  reader: {use: sequences, signed: true}
language: sequence
search: {use: balancespan, list: first}
constraints: {min_support: {start: 0.1}}

example:
  data: {path: data/duels.csv, reader: {window: 30}}
  constraints: {min_support: 0.25}
