"""Train on a coreset and compare the model with the one from all rows."""
