# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
format: 1
title: Other readings of the multi-group paper's methods
description: The cells of the paper's Tables 3 to 5, with the settings that it leaves open. causes.py reads the raw rows.
seed: 31
replications: 25

design: multigroup
fixed:
  items: timss2019_items.csv
  groups: timss2019_groups.csv
  drawn_last: [Kuwait, Romania, Morocco, Australia]

grids:
  main:
    crossed:
      focal: [Kuwait, Romania, Morocco, Australia]
      dif_items: [0, 6]
      n_groups: [2, 5, 10, 15]

suites:
  paper:
    analysis: {anchors: wald2, guessing_prior: false}
    detectors:
      gmh:
      glr:
      glr_wald_form: {use: glr, test: wald}
      wald:
      wald_cross_product: {use: wald, covariance: cross_product}
