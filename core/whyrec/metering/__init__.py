"""Time, energy, memory and carbon."""
