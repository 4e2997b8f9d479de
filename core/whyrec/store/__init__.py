"""Paths, atomic writes, checksums, locks and format versions."""
