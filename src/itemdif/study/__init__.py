"""Monte Carlo studies: from a study file to summary tables."""
