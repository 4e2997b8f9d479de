"""Why a photo has its score: the photos that it is like, and its regions."""
