# The tutorial of 0.1.0, with every piece that it adds to its first study.
format: 1
title: Power against the size of a shift
seed: 1
replications: 50

design: multigroup
fixed:
  items: timss2019_items.csv
  groups: timss2019_groups.csv
  focal: Romania
  dif_parameter: b
  dif_items: 6

grids:
  main:
    crossed:
      n_groups: [2, 5]
      pattern:
        - {label: none, dif_parameter: none}
        - {label: one group, dif_size: 0.4}
        - {label: three groups, dif_size: 0.4, dif_groups: 3}
    exclude:
      - {n_groups: 2, pattern: three groups}

suites:
  main:
    detectors: {rmsd: , gmh: , score: }
  no_anchors:
    analysis: {anchors: none}
    detectors:
      gmh_all_items: gmh
      glr_wald: {use: glr, test: wald}
      gap: {use: "difficulty_gap.py:difficulty_gap", correction: 1}

decisions:
  gmh:
    unadjusted: {}
    holm: {adjust: holm}
  rmsd:
    cutoff_0.1: {by_group: true, cutoff: 0.1}
