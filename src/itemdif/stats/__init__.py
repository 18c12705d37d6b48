"""Statistics that know nothing of items or groups beyond the shapes of their arrays."""
