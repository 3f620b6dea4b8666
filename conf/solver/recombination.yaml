# Carathéodory recombination of a loss's moments, or of a kernel's eigenfunctions. Needs the recombine extra.
_target_: halver.harness.peers.recombination.Recombination
landmarks: 10
refit: true
emphasis: 1.0e+4
