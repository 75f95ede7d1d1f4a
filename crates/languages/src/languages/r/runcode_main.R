# Runs the fragment in this folder as the main script.
local(envir = new.env(parent = baseenv()), {
  launcher <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE)[1])
  here <- dirname(gsub("~+~", " ", launcher, fixed = TRUE))
  sys.source(file.path(here, "runcode_fragment.R"), environment(), toplevel.env = globalenv())
  read <- function(path) readLines(path, encoding = "UTF-8", warn = FALSE)
  job <- strsplit(paste(read(file.path(here, "runcode_job")), collapse = "\n"), "\x1f")[[1]]

  # The default device would leave Rplots.pdf in the project.
  options(device = function(...) {
    if (!capabilities("png")) return(grDevices::pdf(NULL))
    dir.create(file.path(here, "images"), showWarnings = FALSE)
    taken <- length(list.files(file.path(here, "images")))
    grDevices::png(file.path(here, "images", sprintf("figure-%03d-%%03d.png", taken)), 800, 600)
  })

  ended <- run_lines(read(job[2]), job[1], file.path(here, "printed"))
  if (ended$status != 0) quit(save = "no", status = ended$status)
  if (!is.null(ended$value)) try(writeBin(ended$value, file.path(here, "value")), silent = TRUE)
  invisible()
})
