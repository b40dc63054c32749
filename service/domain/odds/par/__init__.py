"""The par sheet. It needs Numba and NumPy, so the API and the workers never import it."""
