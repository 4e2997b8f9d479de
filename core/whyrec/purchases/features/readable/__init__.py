"""Inputs that a shop assistant could check in the order book, with round thresholds."""
