# Each class's k-means centres, which are not rows of the input.
_target_: halver.harness.peers.centres.KMeansCentres
starts: 1
