# The costly M-DIF features of each data set: three Rasch fits by TAM, then mantelhaen.test and glm for each item.
# Arguments: a CSV file (data set, group code, then items) and the number of studied items, which come first.
# Prints a line for each data set: CPU seconds, and the first item's difficulty, MH statistic and likelihood ratio.
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1], header = FALSE)
studied <- seq_len(as.integer(arguments[2]))
suppressMessages(library(TAM))

rasch <- function(scores) tam.mml(scores, variance.fixed = cbind(1, 1, 1), verbose = FALSE)
cpu <- function() sum(proc.time()[c("user.self", "sys.self")])
for (one in split(data[-1], data[[1]])) {
  group <- one[[1]]
  scores <- as.matrix(one[-1])
  start <- cpu()
  fits <- list(rasch(scores[group == 0, ]), rasch(scores[group == 1, ]), rasch(scores))
  anchor_total <- rowSums(scores[, -studied])
  tests <- sapply(studied, function(item) {
    right <- scores[, item]
    total <- anchor_total + right
    counts <- table(group, right, total)
    mh <- mantelhaen.test(counts[, , apply(counts, 3, sum) > 1])
    c(mh$statistic, deviance(glm(right ~ total, binomial)) - deviance(glm(right ~ total * group, binomial)))
  })
  cat(cpu() - start, fits[[1]]$xsi$xsi[1], tests[, 1], "\n")
}
