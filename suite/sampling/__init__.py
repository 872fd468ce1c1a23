"""From a PyMC model to draws: the compiled target and the built-in samplers."""
