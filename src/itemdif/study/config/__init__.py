"""The layout of a study file, its reader and its schema."""
