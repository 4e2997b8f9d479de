"""Photo recommendation: which of an item's photos to show to which user, and why."""
