# Débrouille on raw traces: each line holds an avatar, then its events and time marks such as t10.
extends: debrouille.yaml
example:
  data: {path: data/traces.txt}

data:
  reader: {use: traces, seconds: null, actions: null}
target: {column: avatar}
