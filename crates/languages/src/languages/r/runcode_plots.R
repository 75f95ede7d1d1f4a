# Keeps what a session draws. One device stays open and records, so that a later run can add to a plot.
MAX_PICTURES <- 100
# The entries of a display list that draw nothing.
SETTINGS <- c("C_par", "C_layout", "C_strWidth", "C_strHeight", "C_clip", "palette", "palette2", "C_gridDirty")

canvas <- 0
saved_drawing <- list()
picture_count <- 0

is_canvas <- function() grDevices::dev.cur() == canvas && canvas %in% grDevices::dev.list()

drawing_in <- function(plot) {
  draws <- function(entry) {
    operation <- entry[[2]][[1]]
    name <- if (is.list(operation)) operation$name else deparse(operation)[1]
    !(name %in% SETTINGS) && !startsWith(name, "requireNamespace(")
  }
  Filter(draws, as.list(plot[[1]]))
}

# Writes the page as a picture, if something was drawn since it was last written.
save_page <- function() {
  if (!is_canvas()) return()
  plot <- grDevices::recordPlot()
  drawing <- drawing_in(plot)
  if (!length(drawing) || identical(drawing, saved_drawing)) return()
  saved_drawing <<- drawing
  picture_count <<- picture_count + 1
  # One more than a result keeps, so that it can say that there were more.
  if (picture_count > MAX_PICTURES + 1) return()
  dir.create(file.path(here, "images"), showWarnings = FALSE)
  grDevices::png(file.path(here, "images", sprintf("figure-%03d.png", picture_count)), 800, 600)
  on.exit({
    grDevices::dev.off()
    grDevices::dev.set(canvas)
  })
  grDevices::replayPlot(plot)
}

before_new_page <- function() {
  save_page()
  # The same plot again is a new picture.
  if (is_canvas()) saved_drawing <<- list()
}

forget_pictures <- function() {
  if (picture_count > 0) unlink(file.path(here, "images"), recursive = TRUE)
  picture_count <<- 0
}

# Closing the canvas would lose its page, so `dev.off()` saves that first.
overrides$dev.off <- function(which = grDevices::dev.cur()) {
  if (which == canvas) {
    before_new_page()
    canvas <<- 0
  }
  grDevices::dev.off(which)
}

options(device = function(...) {
  if (!capabilities("png")) return(grDevices::pdf(NULL))
  save_page()
  grDevices::png(file.path(here, "canvas.png"), 800, 600)
  grDevices::dev.control("enable")
  canvas <<- grDevices::dev.cur()
})
setHook("before.plot.new", function() if (is_canvas() && graphics::par("page")) before_new_page())
setHook("before.grid.newpage", before_new_page)
