"""Why a photo has its score: phrases, regions, similar photos, and an item's audience."""
