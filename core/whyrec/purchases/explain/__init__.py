"""Why a score is what it is. A model hands over its `Explainer`, which returns data, never sentences."""
