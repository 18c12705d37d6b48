# Loads a user's script, and finds the files and packages that it needs.

# The text of the script and of each file that it sources, by path. Once `sealed`, no other file can be sourced.
kept <- new.env()
sealed <- FALSE

absolute <- function(file) {
  file.path(normalizePath(dirname(path.expand(file)), mustWork = FALSE), basename(file))
}

# An error that lies in the setup and not in one data set.
refuse <- function(...) stop(errorCondition(paste0(...), class = "itemdifRefusal"))

code_in <- function(file) {
  path <- absolute(file)
  if (is.null(kept[[path]])) {
    if (sealed) {
      refuse("it sources ", file, " by a name that is known only as it runs. Source that file at the top of the script.")
    }
    if (!file.exists(path)) stop("there is no file ", file, " in ", getwd(), call. = FALSE)
    connection <- file(path, encoding = "UTF-8-BOM")
    on.exit(close(connection))
    kept[[path]] <- withCallingHandlers(
      paste(readLines(connection, warn = FALSE), collapse = "\n"),
      warning = function(warning) stop(file, " is not UTF-8 text. Save it in that encoding", call. = FALSE)
    )
  }
  parse(text = kept[[path]], srcfile = srcfilecopy(basename(path), kept[[path]]), keep.source = TRUE)
}

# Stands in for source(), so that what runs is the text in the suite's key, whatever has been edited since.
source_kept <- function(file, local = FALSE, ..., chdir = FALSE) {
  target <- if (is.environment(local)) local else if (isTRUE(local)) parent.frame() else globalenv()
  if (missing(file) || !is.character(file)) {
    return(base::source(file, target, ...))
  }
  code <- code_in(file)
  if (chdir) {
    before <- setwd(dirname(file))
    on.exit(setwd(before))
  }
  invisible(eval(code, target))
}

load_script <- function(file, sources) {
  for (name in names(sources)) kept[[absolute(name)]] <- sources[[name]]
  sealed <<- length(sources) > 0
  stand_ins <- list(source = source_kept, sys.source = function(file, envir = baseenv(), ...) source_kept(file, envir, ...))
  attach(stand_ins, name = "itemdif", warn.conflicts = FALSE)
  set.seed(0)
  source_kept(file)
  NULL
}

# Every call within `code` to one of the `functions`.
calls_to <- function(functions, code) {
  if (!is.recursive(code) || !any(functions %in% all.names(as.expression(code)))) {
    return(list())
  }
  inner <- unlist(lapply(as.list(code), function(part) if (!missing(part)) calls_to(functions, part)))
  is_one <- is.call(code) && sub("^base::", "", deparse(code[[1]])[1]) %in% functions
  c(if (is_one) list(code), inner)
}

# The first arguments of those calls, where they are spelled out. library() and `::` take a bare name too.
named_by <- function(functions, code, bare = FALSE) {
  first <- function(call) {
    given <- if (length(call) > 1) call[[2]]
    if (is.character(given) || (bare && is.name(given) && is.null(call[["character.only"]]))) as.character(given)
  }
  unique(as.character(unlist(lapply(calls_to(functions, code), first))))
}

# The code of the function `name` and of the script's other functions that it can reach.
reach_of <- function(name) {
  code <- list()
  while (length(name)) {
    for (each in name) code[[each]] <- as.call(c(quote(list), formals(globalenv()[[each]]), body(globalenv()[[each]])))
    name <- setdiff(intersect(all.names(as.expression(code)), own_functions()), names(code))
  }
  unname(code)
}

own_functions <- function() Filter(function(name) is.function(globalenv()[[name]]), ls(globalenv(), all.names = TRUE))

# Files that are sourced inside a function have not been read yet. Gives `code` with theirs.
with_sourced_files <- function(code) {
  read <- character()
  repeat {
    files <- Filter(file.exists, setdiff(named_by(c("source", "sys.source"), as.expression(code)), read))
    if (!length(files)) {
      return(as.expression(code))
    }
    for (file in files) code <- c(code, as.list(code_in(file)))
    read <- c(read, files)
  }
}

# What planning needs to know of the function `name`, once its script is loaded.
describe <- function(name) {
  if (!name %in% own_functions()) {
    return(list(functions = own_functions()))
  }
  top_level <- unlist(lapply(ls(kept), function(path) as.list(code_in(path))))
  is_definition <- function(line) "function" %in% all.names(line)
  code <- with_sourced_files(c(Filter(Negate(is_definition), top_level), reach_of(name)))

  optional <- named_by("requireNamespace", code)
  needed <- setdiff(named_by(c("library", "require", "loadNamespace", "::", ":::"), code, bare = TRUE), optional)
  installed <- Filter(function(package) requireNamespace(package, quietly = TRUE), c(needed, optional))
  in_r_itself <- rownames(utils::installed.packages(.Library, priority = "base"))
  loaded <- sort(setdiff(loadedNamespaces(), in_r_itself))

  arguments <- as.list(formals(globalenv()[[name]]))
  without_comments <- function(text) {
    paste(deparse(parse(text = text, keep.source = FALSE), control = c("all", "digits17")), collapse = "\n")
  }
  list(
    sources = as.list(kept),
    meanings = lapply(as.list(kept), without_comments),
    arguments = as.character(names(arguments)),
    required = as.character(names(Filter(function(default) identical(deparse(default), ""), arguments))),
    missing = setdiff(needed, installed),
    r = as.character(getRversion()),
    named = intersect(loaded, c(installed, .packages())),
    versions = sapply(loaded, function(package) unname(getNamespaceVersion(package)), simplify = FALSE)
  )
}
