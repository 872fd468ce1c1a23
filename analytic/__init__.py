"""The exact twins: one file per model family, on NumPy and SciPy alone."""
