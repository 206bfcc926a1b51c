"""Loops that numba compiles once, and that later processes run without loading numba."""
