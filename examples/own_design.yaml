# yaml-language-server: $schema=../workflow/schemas/study.schema.json
format: 1
title: A design of your own
seed: 1
replications: 50
design: skewed.py:skewed
fixed: {people: 500, n_items: 20}
grids:
  main:
    crossed:
      skewness: [0.1, 2]
      shift: [0, 0.6]
suites:
  main:
    detectors:
      gmh:
      score:
