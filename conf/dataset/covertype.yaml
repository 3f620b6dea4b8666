# 581,012 x 54, downloaded once by scikit-learn. Blackard, Dean and Anderson; UCI Covertype.
_target_: halver.harness.files.dataset.Covertype
positive: 2 # lodgepole pine against the rest; null keeps all seven classes
