"""Methods in R, given as `file.R:function`. Nothing here needs R until such a method is named."""
