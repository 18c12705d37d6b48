"""Pretrained estimates of the size of DIF."""
