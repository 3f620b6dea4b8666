# 494,021 x 38, downloaded once by scikit-learn. Stolfo, Fan, Lee, Prodromidis and Chan; UCI KDD Cup 1999.
_target_: halver.harness.files.dataset.KddCup
