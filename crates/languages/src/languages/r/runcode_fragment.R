# Runs code as Rscript would, but tells the lines of errors and warnings. It is loaded into an environment of its own.
if (!l10n_info()$`UTF-8`) for (name in c("en_US.UTF-8", "C.UTF-8")) suppressWarnings(Sys.setlocale("LC_CTYPE", name))

# Scripts compare sys.nframe() with 0 to learn that they were not sourced.
depth <- 0
overrides <- attach(NULL, name = "script")
overrides$sys.nframe <- function() max(0L, base::sys.nframe() - depth)

show <- function(value) eval(quote(print(x)), list(x = value), globalenv())

# Prints a value once, and gives a copy of that text as bytes. `copy` is a file to use for that.
show_and_keep <- function(value, copy) {
  # Under a sink, packages would leave out a terminal's colours.
  if (is.null(value) || isatty(stdout())) {
    show(value)
    return(NULL)
  }
  sink(copy, split = TRUE)
  tryCatch(show(value), finally = sink())
  bytes <- tryCatch(readBin(copy, "raw", 2^20 + 2), error = function(e) raw())
  last <- max(0, which(bytes != as.raw(10)))
  if (last > 0) bytes[seq_len(last)]
}

# Runs the lines of the file `name`. Gives a list of the exit code and the printed text of the last value.
run_lines <- function(lines, name, copy) {
  file <- srcfilecopy(name, lines)
  fail <- function(text) {
    cat(text, "\n", sep = "", file = stderr())
    list(status = 1)
  }
  code <- tryCatch(parse(text = lines, srcfile = file), error = identity)
  if (inherits(code, "error")) return(fail(conditionMessage(code)))

  line <- 1
  describe <- function(kind, condition) {
    # A function that an earlier run of this file defined has its lines too.
    is_here <- function(place) identical(attr(place, "srcfile")$filename, name)
    places <- Filter(is_here, lapply(sys.calls(), attr, "srcref"))
    call <- deparse(conditionCall(condition))[1]
    within <- if (grepl("^(NULL$|withVisible\\(|eval\\()", call)) "" else paste(" in", call)
    at <- if (length(places)) places[[length(places)]][1] else line
    sprintf("%s:%d: %s%s: %s", name, at, kind, within, conditionMessage(condition))
  }
  run <- function() {
    depth <<- eval(call("list", call("withVisible", quote((function() base::sys.nframe())()))), globalenv())[[1]]$value
    for (index in seq_along(code)) {
      line <<- attr(code, "srcref")[[index]][1]
      result <- eval(call("list", call("withVisible", code[[index]]), finished = file), globalenv())
      # A top-level return() leaves the eval before it makes the list, so a result without the
      # marker ends the run.
      if (!is.list(result) || !identical(result[["finished"]], file)) {
        if (!is.null(result)) print(result)
        break
      }
      if (result[[1]]$visible && index == length(code)) return(show_and_keep(result[[1]]$value, copy))
      if (result[[1]]$visible) show(result[[1]]$value)
    }
  }
  report <- NULL
  tryCatch(
    withCallingHandlers(list(status = 0, value = run()),
      error = function(e) report <<- describe("Error", e),
      warning = function(w) {
        if (getOption("warn") %in% 0:1 && !is.null(findRestart("muffleWarning"))) {
          cat(describe("Warning", w), "\n", sep = "", file = stderr())
          invokeRestart("muffleWarning")
        }
      }
    ),
    error = function(e) fail(if (is.null(report)) describe("Error", e) else report)
  )
}
