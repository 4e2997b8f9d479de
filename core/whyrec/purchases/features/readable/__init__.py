"""The input of `card` and `tsetlin`: conditions that can be checked in the order book, at round numbers."""
