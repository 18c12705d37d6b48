"""What the Snakemake workflow calls: its targets, the start of a run, logs and warm workers."""
