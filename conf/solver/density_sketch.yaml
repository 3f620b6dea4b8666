# Apache DataSketches' density sketch. Gaussian kernel. With k null, it holds about `size` rows.
_target_: halver.harness.peers.density.DensitySketch
k: null
