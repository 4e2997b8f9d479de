"""The models whose every condition is plain: `tsetlin` and `card`, and how their rules are found."""
