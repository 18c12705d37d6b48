# One shared multi-group fit with RMSD, at the peer's default settings.
# Arguments: peer, a CSV file (group code, then items), and each item's model. Prints CPU seconds and the log-likelihood.
arguments <- commandArgs(trailingOnly = TRUE)
peer <- arguments[1]
data <- read.csv(arguments[2])
models <- sub("GRM", "graded", strsplit(arguments[3], ",")[[1]])
group <- data[[1]]
scores <- data[-1]
suppressMessages(library(peer, character.only = TRUE))

cpu <- function() sum(proc.time()[c("user.self", "sys.self")])
start <- cpu()
if (peer == "mirt") {
  fit <- multipleGroup(scores, 1, factor(group), itemtype = models, verbose = FALSE,
                       invariance = c(names(scores), "free_means", "free_var"))
  rmsd <- RMSD_DIF(fit)
  log_likelihood <- extract.mirt(fit, "logLik")
} else {
  guesses <- models == "3PL"
  if (any(guesses)) {
    fit <- tam.mml.3pl(scores, group = group, est.guess = cumsum(guesses) * guesses, guess = 0.2 * guesses,
                       verbose = FALSE)
  } else {
    fit <- tam.mml.2pl(scores, group = group, est.variance = TRUE, verbose = FALSE)
  }
  rmsd <- IRT.itemfit(fit)
  log_likelihood <- -fit$deviance / 2
}
cat("\n", cpu() - start, format(log_likelihood, nsmall = 3), "\n")
