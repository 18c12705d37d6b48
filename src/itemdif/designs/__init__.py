"""Designs: functions from a condition and a generator to responses and their truth."""
