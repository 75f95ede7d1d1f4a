# Answers a query about a session's variables. src/look.rs describes the query and the answer.
# It calls no method that a class has defined, and evaluates no promise or active binding that was not named.
MAX_TEXT <- 200
MAX_ITEMS <- 20

# The value of each caller's last expression.
kept <- list()
# The rows that were last sorted or filtered, with the query's token.
last_order <- list(token = "")

refuse <- function(...) stop(structure(class = c("refusal", "error", "condition"), list(message = sprintf(...))))

# Stands for a binding that was not read.
unread <- function(type, text) structure(list(type = type, text = text), class = "runcode_unread")
is_unread <- function(value) identical(oldClass(value), "runcode_unread")

shortened <- function(texts) {
  texts <- iconv(enc2utf8(as.character(texts)), "UTF-8", "UTF-8", sub = "byte")
  texts[is.na(texts)] <- "NA"
  long <- nchar(texts) > MAX_TEXT
  texts[long] <- paste0(substr(texts[long], 1, MAX_TEXT - 1), "\u2026")
  gsub("[\x1e\x1f]", "?", texts)
}

binding <- function(environment, name) {
  if (bindingIsActive(name, environment)) return(unread("active binding", ""))
  # This copies a promise unevaluated, and `substitute` then gives its code.
  copy <- new.env()
  # It fails for a number that compiled code has stored, such as a loop's counter, which is safe to read.
  tryCatch(.Internal(importIntoEnv(copy, "it", environment, name)), error = function(e) copy$it <- environment[[name]])
  held <- list(substitute(it, copy))
  is_code <- is.language(held[[1]]) && !is.object(held[[1]]) && !is.expression(held[[1]])
  if (!is_code) return(held[[1]])
  code <- deparse(held[[1]], nlines = 1)
  # That is how data() provides a package's data.
  if (startsWith(code, "lazyLoadDBfetch(")) copy$it else unread("unevaluated", code)
}

bare <- function(value) if (is.environment(value) || isS4(value) || !is.object(value)) value else unclass(value)
is_frame <- function(value) is.list(value) && "data.frame" %in% oldClass(value)
has_class <- function(value, name) name %in% oldClass(value)
row_count <- function(value) if (is_frame(value)) .row_names_info(value, 2L) else NROW(bare(value))

type_of <- function(value) if (is_unread(value)) value$type else class(value)[1]

size_of <- function(value) {
  if (is_unread(value) || !(is.atomic(value) || is.list(value)) || is.null(value)) return("")
  shape <- if (is_frame(value)) c(row_count(value), length(bare(value))) else attr(value, "dim")
  paste(sprintf("%.0f", if (is.null(shape)) length(bare(value)) else shape), collapse = "\u00d7")
}

# The texts of some elements of a vector or a list.
cells <- function(vector, at) {
  if (is_frame(vector) || length(attr(vector, "dim")) > 1) return(rep(paste0("<", type_of(vector), ">"), length(at)))
  if (has_class(vector, "POSIXlt")) return(format.POSIXlt(vector[at]))
  chosen <- .subset(vector, at)
  if (has_class(vector, "factor")) return(attr(vector, "levels")[chosen])
  if (has_class(vector, "Date")) return(format.Date(.Date(chosen)))
  if (has_class(vector, "POSIXct")) return(format.POSIXct(.POSIXct(chosen, attr(vector, "tzone"))))
  if (has_class(vector, "difftime")) return(paste(chosen, attr(vector, "units")))
  if (has_class(vector, "integer64")) return(format(vector[at]))
  if (is.list(chosen)) return(vapply(chosen, preview, "", depth = 1))
  if (is.double(chosen)) sprintf("%.*g", min(15L, max(getOption("digits"), 10L)), chosen) else as.character(chosen)
}

preview <- function(value, depth = 0) {
  if (is_unread(value)) return(value$text)
  if (is.null(value)) return("NULL")
  if (is.function(value)) return(paste0("function(", paste(names(formals(value)), collapse = ", "), ")"))
  if (is.language(value)) return(deparse(bare(value), nlines = 1))
  if (!is.atomic(value) && !is.list(value)) return(paste0("<", type_of(value), ">"))
  count <- if (has_class(value, "POSIXlt")) 1 else length(bare(value))
  first <- seq_len(min(count, MAX_ITEMS))
  if (is.list(value) && !has_class(value, "POSIXlt")) {
    labels <- attr(value, "names")[first]
    if (depth > 0 && is.null(labels)) return(sprintf("<list of %.0f>", count))
    texts <- if (is.null(labels)) cells(value, first) else labels
  } else {
    texts <- if (is.null(attr(value, "dim"))) cells(value, first) else cells(.subset(value, first), first)
    if (is.character(value)) texts <- encodeString(shortened(texts), quote = '"')
  }
  shortened(paste(c(texts, if (count > MAX_ITEMS) "\u2026"), collapse = ", "))
}

# The names of a value's parts, and a function that gives the part at a position.
parts_of <- function(value) {
  if (is.environment(value)) {
    names <- ls(value)
    return(list(names = names, at = function(index) binding(value, names[index])))
  }
  if (isS4(value)) {
    slots <- attributes(value)
    slots$class <- NULL
    return(list(names = names(slots), at = function(index) slots[[index]]))
  }
  has_parts <- !is_unread(value) && (is.list(value) || is.atomic(value) && length(bare(value)) > 1)
  names <- if (has_parts) as.character(seq_along(bare(value)))
  given <- if (has_parts) attr(value, "names")
  if (!is.null(given)) names[nzchar(given)] <- given[nzchar(given)]
  list(names = names, at = function(index) if (is.list(value)) .subset2(value, index) else value[index])
}

part <- function(value, name) {
  if (is.environment(value) && exists(name, value, inherits = FALSE)) return(binding(value, name))
  # Such as a data set of an attached package.
  if (identical(value, globalenv()) && exists(name, value)) return(get(name, value))
  parts <- parts_of(value)
  index <- match(name, parts$names)
  if (is.na(index)) refuse("there is no `%s`", name)
  parts$at(index)
}

is_table <- function(value) is_frame(value) || is.atomic(value) && length(attr(value, "dim")) == 2

shape_of <- function(value) {
  if (is_table(value)) return("table")
  opens <- is.environment(value) || isS4(value) || !is_unread(value) && length(bare(value)) > as.numeric(is.atomic(value))
  if (opens && !is.function(value) && !is.language(value)) "parts" else ""
}

# A table's column names, and a function that gives the column at a position.
columns_of <- function(value) {
  if (is_frame(value)) return(list(names = attr(value, "names"), at = function(index) .subset2(value, index)))
  names <- attr(value, "dimnames")[[2]]
  if (is.null(names)) names <- as.character(seq_len(attr(value, "dim")[2]))
  list(names = names, at = function(index) unname(bare(value)[, index]))
}

column_named <- function(columns, name) {
  index <- match(name, columns$names)
  if (is.na(index)) refuse("there is no column `%s`", name)
  columns$at(index)
}

matches <- function(column, count, comparison, operand) {
  number <- suppressWarnings(as.numeric(operand))
  is_number <- typeof(column) %in% c("integer", "double") && !is.object(column)
  found <- if (comparison == "~") {
    grepl(tolower(operand), tolower(cells(column, seq_len(count))), fixed = TRUE)
  } else if (is_number && !is.na(number)) {
    get(comparison)(column, number)
  } else {
    get(comparison)(cells(column, seq_len(count)), operand)
  }
  found %in% TRUE | (comparison == "!=" & is.na(found))
}

order_of <- function(columns, count, query) {
  token <- paste(query$token, count)
  if (last_order$token == token) return(last_order$rows)
  rows <- seq_len(count)
  if (nzchar(query$comparison)) {
    searched <- if (nzchar(query$column)) list(column_named(columns, query$column))
    if (is.null(searched)) searched <- lapply(seq_along(columns$names), columns$at)
    rows <- which(Reduce(`|`, lapply(searched, matches, count, query$comparison, query$operand), logical(count)))
  }
  if (nzchar(query$sort)) {
    column <- column_named(columns, query$sort)
    keys <- if (is.atomic(column) && is.null(attr(column, "dim"))) .subset(column, rows) else cells(column, rows)
    rows <- rows[order(keys, decreasing = nzchar(query$descending), method = "radix")]
  }
  last_order <<- list(token = token, rows = rows)
  rows
}

window <- function(total, offset, limit) offset + seq_len(max(0, min(limit, total - offset)))

table_page <- function(value, query) {
  columns <- columns_of(value)
  order <- order_of(columns, row_count(value), query)
  rows <- order[window(length(order), query$offset, query$limit)]
  shown <- window(length(columns$names), query$first_column, query$max_columns)
  labels <- if (is_frame(value)) attr(value, "row.names") else attr(value, "dimnames")[[1]]
  values <- lapply(shown, columns$at)
  texts <- c(list(if (is.null(labels)) rows else labels[rows]), lapply(values, cells, rows))
  body <- lapply(seq_along(rows), function(row) vapply(texts, function(column) as.character(column[[row]]), ""))
  head <- list(columns$names[shown], vapply(values, type_of, ""))
  list(head = c("table", length(order), length(columns$names)), records = c(head, body))
}

parts_page <- function(value, query) {
  parts <- parts_of(value)
  describe <- function(index) {
    item <- parts$at(index)
    if (query$mode == "members") return(c(parts$names[index], type_of(item), "", "", ""))
    c(parts$names[index], type_of(item), size_of(item), preview(item), shape_of(item))
  }
  records <- lapply(window(length(parts$names), query$offset, query$limit), describe)
  list(head = c("parts", length(parts$names), 0), records = records)
}

records_for <- function(query) {
  value <- if (nzchar(query$slot)) kept[[query$slot]][[1]] else globalenv()
  for (name in query$path) value <- part(value, name)
  page <- if (query$mode == "auto" && is_table(value)) table_page(value, query) else parts_page(value, query)
  about <- if (!identical(value, globalenv())) c(type_of(value), size_of(value), preview(value))
  c(list(c(page$head, about)), page$records)
}

answer <- function(expression, text) {
  fields <- strsplit(paste0(text, "\x1f"), "\x1f", fixed = TRUE)[[1]]
  query <- c(as.list(fields[1:12]), list(fields[-(1:12)]))
  names(query) <- c(
    "mode", "slot", "offset", "limit", "first_column", "max_columns", "sort", "descending", "column", "comparison",
    "operand", "token", "path"
  )
  query[3:6] <- lapply(query[3:6], as.numeric)
  if (nzchar(expression)) kept[[query$slot]] <<- list(eval(parse(text = expression), globalenv()))
  records <- tryCatch(records_for(query),
    refusal = function(e) list(c("error", conditionMessage(e))),
    error = function(e) list(c("error", paste("it can't be shown:", conditionMessage(e))))
  )
  paste0(vapply(records, function(record) paste(shortened(record), collapse = "\x1f"), ""), "\x1e", collapse = "")
}
