# goodpoints' kernel thinning. Gaussian kernel; size must be n / 2^m, and n at most 16,384.
_target_: halver.harness.peers.thinning.KernelThinning
