"""The parts of which designs are made, yours too. Each takes arrays and a generator; docs/designs.md lists them."""
