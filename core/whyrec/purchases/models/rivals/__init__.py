"""The networks and trees that the rule models are measured against."""
