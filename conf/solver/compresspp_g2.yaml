# goodpoints' Compress++ with oversampling 2. Gaussian kernel; size must be the square root of a power of 4 near n.
_target_: halver.harness.peers.thinning.CompressPlusPlus
g: 2
