defaults:
  - _self_
  - runner: local
  - experiment: default

name: null  # Of the results folder and the MLflow experiment; null takes the experiment file's name.
results: results
threads: 1  # For each run.
time_limit: 600  # Seconds to build one coreset, and as many to score it. Compilation is not counted.
resplit: false  # Whether each seed has its own split into training and test rows.
artifacts: true  # Whether MLflow gets a copy of each run's coreset and config.
figures: halver.harness.figures.standard.draw

# Every combination is a run. An axis takes one value or a list, and each entry of `parts` replaces some of them.
grid:
  dataset: []
  loss: []
  queries: default
  solver: [uniform, sensitivity, discrepancy, hybrid]
  trainer: exact
  size: []
  seed: [0, 1, 2]
  rows: null  # The most training rows to use.
  test_share: 0.2
  scale: true
  measure: [max_discrepancy]  # Not crossed: each run gets all of these.
