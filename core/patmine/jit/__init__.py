"""Compiled code without importing the compiler: Numba loads at the first native call."""
