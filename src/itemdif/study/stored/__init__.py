"""Opens a results folder of any release, with no study file and no simulation."""
