# Sampling by the uncertainty of the learner's own fit to all rows.
_target_: halver.harness.peers.sampling.Uncertainty
power: 0.5
weighted: false
