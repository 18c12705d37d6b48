# mirt's likelihood-ratio test or SIBTEST of every item against all the others, at mirt's default settings.
# Arguments: lrt or sibtest, and a CSV file (group code, then items). Prints CPU seconds, and then each item's χ².
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[2])
group <- factor(data[[1]])
scores <- data[-1]
suppressMessages(library(mirt))

lrt <- function() {
  fit <- multipleGroup(scores, 1, group, invariance = c(names(scores), "free_means", "free_var"), verbose = FALSE)
  DIF(fit, c("a1", "d"), scheme = "drop", verbose = FALSE)$X2
}
sibtest <- function() sapply(SIBTEST(scores, group, seq_along(scores), DIF = TRUE), function(test) test$X2[1])

work <- get(arguments[1])
if (arguments[1] == "sibtest") invisible(work())  # R's first call compiles, which would weigh on so short a run.
seconds <- system.time(chi2 <- work())
cat("\n", sum(seconds[c("user.self", "sys.self")]), chi2, "\n")
