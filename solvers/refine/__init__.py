"""The stages that improve a coreset of the right size: swaps, and reweighting."""
