"""Differential item functioning: detectors, magnitudes and Monte Carlo studies."""
