"""Training, scoring and exporting a magnitude model."""
