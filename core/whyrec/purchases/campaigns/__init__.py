"""Many customers' lists."""
