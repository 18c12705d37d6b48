# Snakemake reads this on every run, because it is beside the Snakefile.
keep-going: true
rerun-incomplete: true
# Rules hand their work to worker processes, so they need no second Snakemake of their own.
force-use-threads: true
# The default solver takes longer to choose a job than a small job takes to run.
scheduler: greedy
scheduler-subsample: 200
