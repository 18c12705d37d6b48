"""Item response theory: curves, multi-group estimation and its information."""
