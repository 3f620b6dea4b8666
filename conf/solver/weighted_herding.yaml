# Kernel herding with the best positive weights after each step. Any kernel.
_target_: halver.harness.peers.pursuit.WeightedHerding
candidates: 20000
