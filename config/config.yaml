# What `itemdif run` and `snakemake --cores all` run: names in config/studies/, or paths of study files.
studies:
  - multigroup
  - mdif
  - multigroup_extended
  - robustness
  - survey

# A number here overrides the replications of every study, for a quick look.
replications:
