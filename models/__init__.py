"""The PyMC twins: one file per model family. Each states a prior and a likelihood, and no more."""
