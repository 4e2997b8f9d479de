"""What a page shows: one value, which sits in the URL."""
