# Answers session.py's requests until it hangs up. They pass through pipes of their own, so a method may print anything.
# The global environment is the user's alone, and nothing that a script defines there can reach these functions.

local(envir = new.env(parent = baseenv()), {
  for (file in c("messages.R", "scripts.R")) sys.source(file.path(Sys.getenv("ITEMDIF_R"), file), environment())
  requests <- Sys.getenv("ITEMDIF_REQUESTS")
  replies <- Sys.getenv("ITEMDIF_REPLIES")

  if (!l10n_info()[["UTF-8"]]) Sys.setlocale("LC_CTYPE", if (Sys.info()[["sysname"]] == "Darwin") "UTF-8" else "C.UTF-8")
  # Warnings would otherwise wait for this loop to end, and a plot would leave Rplots.pdf behind.
  options(warn = 1, device = function(...) grDevices::pdf(NULL))

  # Python chooses anchors only for a method that reads them.
  ask <- function(what, items) {
    send(list(ask = what), replies)
    mask <- receive(requests)
    if (is.null(mask)) stop("no anchors could be chosen")
    structure(mask, names = items)
  }

  run <- function(name, scores, items, group, groups, values, asked, columns, seed) {
    method <- globalenv()[[name]]
    data <- list2env(values, parent = globalenv())
    scores <- as.integer(scores)
    scores[scores == 255L] <- NA # Python's -1, as a byte.
    data$scores <- matrix(scores, ncol = length(items), dimnames = list(NULL, items))
    data$group <- structure(group, levels = groups, class = "factor")
    lapply(names(asked), function(argument) {
      delayedAssign(argument, ask(asked[[argument]], items), assign.env = data)
      # A process that the method forks could not ask.
      if (argument %in% all.names(body(method))) data[[argument]]
    })
    # By symbols, so that a traceback or match.call() does not spell out the data.
    named <- sapply(c(names(values), names(asked)), as.name, simplify = FALSE)
    set.seed(seed)
    rows <- eval(as.call(c(as.name(name), quote(scores), quote(group), named)), data)
    if (!is.list(rows)) {
      return(list(class = class(rows)[1]))
    }
    known <- as.list(rows)[intersect(columns, names(rows))]
    list(names = as.character(names(rows)), columns = lapply(known, unlist))
  }

  place_of <- function(call) {
    at <- attr(call, "srcref")
    if (is.null(at)) "" else paste0(basename(attr(at, "srcfile")$filename), ", line ", at[1])
  }

  # The user's calls begin where the bridge evaluates them, and the last call is the handler's.
  own_depth <- (function() sys.nframe())()
  failure <- function(error, calls) {
    is_eval <- vapply(calls, function(call) identical(call[[1]], quote(eval)), NA)
    in_bridge <- seq_along(calls) <= own_depth
    calls <- calls[cumsum(is_eval & !in_bridge) > 0 & !is_eval]
    places <- vapply(calls, place_of, "")
    texts <- vapply(calls, function(call) substr(deparse(call, nlines = 1), 1, 100), "")
    shown <- !startsWith(texts, ".handleSimpleError(") & seq_along(calls) < length(calls)
    list(
      error = conditionMessage(error),
      classes = class(error),
      package = if (inherits(error, "packageNotFoundError")) error$package,
      place = utils::tail(c("", places[nzchar(places)]), 1),
      calls = paste0(texts, ifelse(nzchar(places), paste0(" at ", places), ""))[shown]
    )
  }

  cpu_seconds <- function() sum(proc.time()[c("user.self", "sys.self", "user.child", "sys.child")], na.rm = TRUE)

  actions <- list(load = load_script, describe = describe, run = run)
  repeat {
    request <- receive(requests)
    calls <- list()
    start <- cpu_seconds()
    reply <- tryCatch(
      withCallingHandlers(
        list(value = do.call(actions[[request$action]], request$values)),
        error = function(error) calls <<- sys.calls()
      ),
      error = function(error) failure(error, calls)
    )
    send(c(reply, seconds = cpu_seconds() - start), replies)
  }
})
