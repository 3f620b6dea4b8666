# Any table that `halver compress` reads: dataset=path/to/file.csv. The fields are that command's options.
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
