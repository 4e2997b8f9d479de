"""Measuring the time, energy, memory and carbon that work costs."""
