# Your own CSV, TSV, Parquet or NPY file: dataset=path/to/file.csv. The fields are the options of `halver compress`.
_target_: halver.harness.files.dataset.File
path: ???
target: last
positive: null
features: []
ignore: []
text: []
max_levels: 100
drop_missing: false
delimiter: null
header: null
skip: null
decimal: null
encoding: utf-8
