# yaml-language-server: $schema=../workflow/schemas/study.schema.json
format: 1
title: Graded items in three groups, with declared anchors
description: >-
  Do the IRT tests and the score-matched tests hold their level on rating scales, and which finds shifts in one of two
  focal groups? The design is of a classic kind, and reproduces no paper's numbers.
seed: 1
replications: 100
design: standard
fixed:
  model: graded
  categories: 5
  n_items: 24
  n_groups: 3
  means: [0, -0.4, -0.8]
  a: {normal: [1.7, 0.3], within: [0.8, 3]}
  b: {normal: [0.2, 0.6]}
  step_gap: {uniform: [0.5, 1.1]}
  anchors: 8
  dif_groups: [F1]
  dif_size: {uniform: [0.15, 0.45]}
grids:
  main:
    crossed:
      sizes: [250, 500, 1000]
      dif_share: [0, 0.25, 0.5]
suites:
  main:
    detectors:
      lrt:
      wald:
      gmh:
      glr:
      score:
report:
  measures: [type1_tested, power]
  x: sizes
  labels: {sizes: People per group, dif_share: Share of items with DIF}
