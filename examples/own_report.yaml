# yaml-language-server: $schema=../workflow/schemas/study.schema.json
format: 1
title: A report of your own
seed: 1
replications: 50
fixed: {items: timss2019_items.csv, groups: timss2019_groups.csv, n_groups: 2, focal: Australia, dif_items: 6}
grids:
  main:
    crossed:
      dif_size: [0, 0.8]
suites:
  main:
    analysis: {anchors: none}
    detectors:
      gmh:
      gap: difficulty_gap.py:difficulty_gap
report: {layout: "p_values.py:report"}
