# Runs fragments one after another in the global environment. src/session.rs describes the pipes.
local(envir = new.env(parent = baseenv()), {
  launcher <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
  here <- dirname(gsub("~+~", " ", launcher, fixed = TRUE))
  beside <- function(name) file.path(here, name)
  load_part <- function(name, into) sys.source(beside(name), into, toplevel.env = globalenv())
  load_part("runcode_fragment.R", environment())
  load_part("runcode_plots.R", environment())
  look <- NULL

  requests <- file(beside("runcode_requests"), "rb", raw = TRUE)
  replies <- file(beside("runcode_replies"), "wb", raw = TRUE)
  # `closeAllConnections()` must not cut the session off.
  overrides$closeAllConnections <- function() {
    while (sink.number() > 0) sink()
    for (number in setdiff(getAllConnections(), c(0:2, requests, replies))) close(getConnection(number))
    input <<- NULL
    invisible()
  }

  # R can't replace its standard input, so the ways to read that are given the run's pipe.
  input <- NULL
  own_input <- function() if (is.null(input)) stdin() else input
  is_input <- function(what) identical(what, "stdin") || identical(what, "/dev/stdin")
  overrides$stdin <- own_input
  overrides$file <- function(description = "", ...) {
    if (!is_input(description) || is.null(input)) return(file(description, ...))
    file(summary(input)$description, "r", raw = TRUE)
  }
  overrides$readLines <- function(con = own_input(), ...) readLines(if (is_input(con)) own_input() else con, ...)
  overrides$readline <- function(prompt = "") {
    cat(prompt)
    c(if (!is.null(input)) readLines(input, 1, warn = FALSE), "")[1]
  }

  reply <- function(word, status = 0, value = NULL) {
    end <- as.raw(0)
    text <- function(it) c(charToRaw(enc2utf8(as.character(it))), end)
    shown <- if (!is.null(value)) c(charToRaw("="), value[value != end])
    writeBin(c(text(word), text(status), text(c(getwd(), "")[1]), shown, end), replies)
    flush(replies)
  }

  # The fields of the next request, or NULL when the requests have ended.
  read_request <- function() {
    header <- readBin(requests, "raw", 10)
    if (length(header) < 10) return(NULL)
    body <- readBin(requests, "raw", as.integer(rawToChar(header)))
    ends <- c(which(body == as.raw(0)), length(body) + 1)
    starts <- c(1, ends[-length(ends)] + 1)
    fields <- mapply(function(from, to) rawToChar(body[seq_len(to - from) + from - 1]), starts, ends)
    Encoding(fields) <- "UTF-8"
    fields
  }

  apply_settings <- function(cwd, variables) {
    if (nzchar(cwd)) setwd(cwd)
    for (at in seq_len(length(variables) / 2) * 2) {
      do.call(Sys.setenv, structure(list(variables[at]), names = variables[at - 1]))
      width <- suppressWarnings(as.integer(variables[at]))
      if (variables[at - 1] == "COLUMNS" && width %in% 10:10000) options(width = width)
    }
  }

  evaluate <- function(fields) {
    kind <- fields[8]
    text <- fields[9]
    if (endsWith(kind, " look")) {
      if (is.null(look)) load_part("runcode_look.R", look <<- new.env(parent = baseenv()))
      return(list(status = 0, value = charToRaw(look$answer(text, fields[10]))))
    }
    apply_settings(fields[4], fields[-(1:10)])
    ended <- run_lines(strsplit(text, "\n", fixed = TRUE)[[1]], fields[5], beside("printed"))
    save_page()
    ended
  }

  run <- function(fields) {
    forget_pictures()
    if (nzchar(fields[1])) input <<- file(beside(fields[1]), "r", raw = TRUE)
    # An interrupt that came between runs is for none of them.
    tryCatch(allowInterrupts(Sys.sleep(0)), interrupt = identity)
    reply("started")
    ended <- tryCatch(allowInterrupts(evaluate(fields)),
      interrupt = function(e) list(status = 130),
      error = function(e) {
        cat("Error: ", conditionMessage(e), "\n", sep = "", file = stderr())
        list(status = 1)
      }
    )
    if (!is.null(input)) try(close(input), silent = TRUE)
    input <<- NULL
    flush(stdout())
    reply(if (picture_count > 0) "drew" else "done", ended$status, ended$value)
  }

  suspendInterrupts({
    reply("ready")
    while (!is.null(fields <- read_request())) {
      if (fields[1] != "names") {
        run(fields)
        next
      }
      has <- vapply(substring(fields[-(1:2)], 2), exists, NA, envir = globalenv(), inherits = FALSE)
      reply(paste("has", paste(as.integer(has), collapse = "")))
    }
  })
})
