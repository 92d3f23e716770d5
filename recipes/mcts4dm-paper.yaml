# MCTS4DM with the policies and constants of the authors' program. On nominal data they use the
# direct-freq rollout, which large-freq equals there.
extends: mcts4dm.yaml
search:
  # Their exploration term is 0.5 sqrt(ln N / n), without the thesis's factor 2.
  select: {use: sp-mcts, c: 0.35355339, d: 10000}
  expand: {duplicates: {use: unify, ancestors: true}}
  rollout: {use: large-freq, jump: 30}
  memory: {use: top-k, k: 1}
  update: max
