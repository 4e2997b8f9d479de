"""The compiled inner loops, and the plain NumPy twin that they must match."""
