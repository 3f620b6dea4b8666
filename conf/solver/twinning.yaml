# Data twinning in each class. Needs the peers extra.
_target_: halver.harness.peers.twinning.Twinning
