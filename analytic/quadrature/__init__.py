"""Quadrature in log space that finds its own range and reports its own error."""
