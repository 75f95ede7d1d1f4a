-- The highlight groups. They are default links, so they follow the colour scheme and the person can override them.
for name, target in pairs({
  RuncodeOk = "DiagnosticOk",
  RuncodeFailed = "DiagnosticError",
  RuncodeRunning = "DiagnosticInfo",
  RuncodeWarning = "DiagnosticWarn",
  RuncodeDanger = "DiagnosticError",
  RuncodeStderr = "DiagnosticError",
  RuncodeValue = "Special",
  RuncodeTraced = "DiagnosticInfo",
  RuncodeStale = "NonText",
  RuncodeNotRun = "DiagnosticUnnecessary",
  RuncodeHeading = "Title",
  RuncodeMuted = "Comment",
  RuncodeTaken = "CursorLine",
  RuncodeKey = "Special",
  RuncodeInline = "Comment",
  RuncodeInvisible = "Error",
}) do
  vim.api.nvim_set_hl(0, name, { link = target, default = true })
end
