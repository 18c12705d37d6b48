# A method in R: SIBTEST from the package mirt, for each item in each focal group.
library(mirt)

# `scores` is a matrix with item names, and NA where an item was not given. `group` is a factor whose first level is the
# reference. `anchors` and `studied` are TRUE or FALSE for each item. `guessing` is an option that a study file may set.
mirt_sibtest <- function(scores, group, anchors, studied, guessing = 0) {
  one_test <- function(item, focal) {
    matching <- setdiff(which(anchors), item)
    people <- group %in% c(levels(group)[1], focal) & complete.cases(scores[, c(item, matching)])
    test <- SIBTEST(
      scores[people, c(item, matching)], as.character(group[people]),
      suspect_set = 1, focal_name = focal, guess_correction = guessing
    )
    data.frame(
      item = colnames(scores)[item], group = focal, test = "uniform",
      statistic = test$X2[1], df = 1, p_value = test$p[1], effect = test$beta[1]
    )
  }
  pairs <- expand.grid(item = which(studied), focal = levels(group)[-1], stringsAsFactors = FALSE)
  do.call(rbind, Map(one_test, pairs$item, pairs$focal))
}
