# coreax's kernel herding, with refinement. Gaussian kernel; needs the coreax extra.
_target_: halver.harness.peers.herding.Herding
passes: 5
