# Boosted trees that stop by their loss on a third of the held-out rows.
_target_: halver.harness.training.tuned.Trees
library: sklearn  # or lightgbm, or xgboost
leaves: [8, 31]  # The better is kept.
rate: 0.1
rounds: 400
