# Reads and writes the values that messages.py describes.

KINDS <- c(null = 0L, logical = 1L, integer = 2L, double = 3L, text = 4L, list = 5L, raw = 6L)

# A pipe is opened for each message, since a script may call closeAllConnections().
receive <- function(pipe) {
  from <- file(pipe, "rb", raw = TRUE)
  on.exit(close(from))
  decode(from)
}

send <- function(value, pipe) {
  to <- file(pipe, "wb", raw = TRUE)
  on.exit(close(to))
  writeBin(encode(value), to)
}

decode <- function(from) {
  head <- readBin(from, "integer", 2)
  if (length(head) < 2) quit(save = "no") # Python has closed its end.
  n <- head[2]
  switch(names(KINDS)[head[1] + 1],
    null = NULL,
    raw = readBin(from, "raw", n),
    logical = readBin(from, "logical", n),
    integer = readBin(from, "integer", n),
    double = readBin(from, "double", n),
    text = {
      texts <- vapply(readBin(from, "integer", n), function(size) rawToChar(readBin(from, "raw", size)), "")
      Encoding(texts) <- "UTF-8"
      texts
    },
    list = {
      labels <- decode(from)
      structure(lapply(seq_len(n), function(i) decode(from)), names = labels)
    }
  )
}

# A factor goes as text, and NA among text as "".
encode <- function(value) {
  head <- function(kind) writeBin(c(KINDS[[kind]], length(value)), raw())
  if (is.null(value)) {
    return(head("null"))
  }
  if (is.list(value)) {
    return(c(head("list"), encode(as.character(names(value))), unlist(lapply(value, encode), use.names = FALSE)))
  }
  if (is.character(value) || is.factor(value)) {
    texts <- as.character(value)
    texts[is.na(texts)] <- ""
    bytes <- lapply(enc2utf8(texts), charToRaw)
    return(c(head("text"), writeBin(lengths(bytes, use.names = FALSE), raw()), unlist(bytes, use.names = FALSE)))
  }
  c(head("double"), writeBin(as.double(value), raw()))
}
