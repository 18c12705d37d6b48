"""Detectors, the work that they share, and the rules that turn their evidence into flags."""
