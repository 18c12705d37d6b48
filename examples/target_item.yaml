# yaml-language-server: $schema=../workflow/schemas/study.schema.json
format: 1
title: One target item under anchor contamination
description: >-
  Only the first item is tested, and all others are its anchors. Some of those have DIF. The rates are those
  of the tested item. The design is of a classic kind, and reproduces no paper's numbers.
seed: 1
replications: 500
design: standard
fixed:
  model: 2PL
  n_items: 21
  sizes: [500, 500]
  target_item: 1
  target_a: 1.5
  target_b: 0
  contamination_size: 0.6
grids:
  main:
    crossed:
      anchor_contamination: [0, 0.1, 0.2, 0.3]
      dif_size: [0, 0.4]
      means: [0, -0.5]
suites:
  main:
    detectors:
      mh:
      sibtest:
      logistic:
      lrt:
report:
  measures: [type1_tested, power_tested]
  labels: {anchor_contamination: Share of anchors with DIF, dif_size: Shift of the target, means: Focal mean}
