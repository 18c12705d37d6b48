# The study that .ci/slurm runs: 4 simulation jobs, with a user's detector among the built-in ones.
replications: 4
block_size: 2
fixed: {items: timss2019_items.csv, groups: timss2019_groups.csv, dif_items: 6}
grids:
  main:
    crossed:
      n_groups: [3]
      dif_parameter: [none, b]
suites:
  main:
    detectors:
      rmsd:
      score:
      gap: ../../examples/difficulty_gap.py:difficulty_gap
