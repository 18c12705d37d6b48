# yaml-language-server: $schema=../workflow/schemas/study.schema.json
format: 1
title: The lasso against logistic regression
description: >-
  The lasso has no alpha, so the two are compared by how well they rank the items: the AUC. The design is of a classic
  kind, and reproduces no paper's numbers.
seed: 1
replications: 100
design: standard
fixed:
  model: 1PL
  n_items: 20
  means: [0, -0.5]
  dif_size: 0.6
grids:
  main:
    crossed:
      sizes: [100, 250, 500, 1000]
      dif_share: [0.1, 0.3]
suites:
  main:
    analysis: {anchors: none}
    detectors:
      lasso:
      logistic:
report:
  measures: [auc, type1, power]
  labels: {sizes: People per group, dif_share: Share of items with DIF}
