# One shared 2PL fit of the PIRLS file with RMSD_DIF, at mirt's defaults. Prints its CPU seconds and its version.
suppressPackageStartupMessages(library(mirt))
data <- read.csv(commandArgs(TRUE)[1])
items <- data[startsWith(names(data), "R31")]
items[items == 9] <- 0
seconds <- system.time({
  fit <- multipleGroup(
    items, 1, data$country,
    invariance = c("free_means", "free_var", names(items)), verbose = FALSE
  )
  rmsd <- RMSD_DIF(fit)
})
cat(sum(seconds[1:2]), as.character(packageVersion("mirt")), "\n")
