# CRAIG, by submodlib's facility location. Needs the peers extra.
_target_: halver.harness.peers.craig.Craig
gradients: true
candidates: 5000
