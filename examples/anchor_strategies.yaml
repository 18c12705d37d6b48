# yaml-language-server: $schema=../workflow/schemas/study.schema.json
format: 1
title: Anchor strategies under one-way DIF
description: >-
  When all DIF favours one group, anchors that have it make fair items look unfair. One test runs under five
  strategies, on the same data. The design is of a classic kind, and reproduces no paper's numbers.
seed: 1
replications: 100
design: standard
fixed:
  model: 1PL
  n_items: 40
  means: [0, -1]
  dif_size: 0.6
  dif_direction: up
grids:
  main:
    crossed:
      dif_share: [0, 0.1, 0.25, 0.4]
      sizes: [500, 1000]
suites:
  all_other:
    analysis: {anchors: none}
    detectors: {all_other: mh}
  iterative:
    analysis: {anchors: iterative}
    detectors: {iterative: mh}
  best_4:
    analysis: {anchors: "best:4"}
    detectors: {best_4: mh}
  first_4:
    analysis: {anchors: [1, 2, 3, 4]}
    detectors: {first_4: mh}
  by_score_test:
    analysis: {anchors: auto}
    detectors: {by_score_test: mh}
report:
  measures: [type1_tested, power]
  labels:
    sizes: People per group
    dif_share: Share of items with DIF
    all_other: All other items
    iterative: Iterative purification
    best_4: The four best
    first_4: The first four
    by_score_test: By the score test
