-- Puts a plan into words, for the prompt and for a dry run.
local margin = require("runcode.ui.margin")
local pace = require("runcode.ui.pace")
local text = require("runcode.ui.text")
local windows = require("runcode.ui.windows")

local M = {}

local namespace = vim.api.nvim_create_namespace("runcode.plan")

local LABEL_WIDTH = 9

--- A longer environment or input goes below the code, so that it cannot push the code out of sight.
local MAX_ABOVE = { bytes = 240, rows = 4 }
--- Likewise, only so many missing names are listed.
local MAX_MISSING = 5
--- Nobody reads more input than this, and the prompt says that there is more.
local MAX_INPUT_BYTES = 2 ^ 20
--- Rows past so many highlights go without, as each takes time.
local MAX_SPANS = 1000
--- What a buffer takes in a few milliseconds.
local SLICE = { rows = 20000, bytes = 2 ^ 20 }

---@class runcode.PlanRow
---@field label string
---@field value string
---@field group? string

---@class runcode.PlanText
---@field above runcode.PlanRow[]
---@field code string[]
---@field parts? runcode.Part[] Where its lines come from.
---@field below runcode.PlanRow[]

--- A plan as it lies in a buffer.
---@class runcode.PlanRows
---@field lines string[]
---@field first integer The code's first row, from 1.
---@field last integer
---@field numbers (integer|"")[] Each code row's line number, or "" if it continues a line or is scaffolding.
---@field roles runcode.Role[] Why each code row is there.
---@field highest integer The highest of the numbers.
---@field longest integer The bytes of the longest row.
---@field spans table[] Highlights, as the arguments of extmarks.

---@param words string[]
---@return string
local function command_line(words)
  return table.concat(
    vim.tbl_map(function(word)
      return word:find("^[%w_@%%+=:,./-]+$") and word or "'" .. word:gsub("'", [['\'']]) .. "'"
    end, words),
    " "
  )
end

--- The interpreter's words. A command is one of them, and is shown once, as the code.
---@param plan runcode.Plan
---@return string
local function interpreter(plan)
  local last = #plan.argv
  if last > 1 and plan.argv[last] == plan.source then
    return command_line(vim.list_slice(plan.argv, 1, last - 1)) .. " …"
  end
  return command_line(plan.argv)
end

---@param plan runcode.Plan
---@param add fun(label: string, value: string, group?: string)
local function add_place(plan, add)
  if plan.leaves_sandbox then
    add("Sandbox", "this call leaves the sandbox", "RuncodeDanger")
  elseif plan.sandbox then
    add("Sandbox", "on", "RuncodeOk")
  end
  if plan.target then
    add("Target", plan.target .. " (another machine)", "RuncodeWarning")
    add("Connect", command_line(plan.connection or {}))
    if require("runcode.config").get().snapshot[plan.caller] then
      add("Undo", "none: no snapshot can be taken on a target", "RuncodeWarning")
    end
  end
  if plan.kernel then
    add("Kernel", plan.kernel, "RuncodeWarning")
  end
  if plan.session then
    local how = plan.session_live and "enters the live session %s, and can read and change its state"
      or "starts the session %s"
    add("Session", how:format('"' .. plan.session .. '"'), "RuncodeWarning")
  end
  if plan.compile then
    add("Compile", command_line(plan.compile))
  end
  if #plan.argv > 0 then
    add("Run", interpreter(plan))
  end
  add("Folder", plan.cwd)
end

--- What the code lacks, and what was taken for it.
---@param plan runcode.Plan
---@param add fun(label: string, value: string, group?: string)
local function add_report(plan, add)
  local report, sentences = plan.report or {}, plan.missing_sentences or {}
  for index = 1, math.min(#sentences, MAX_MISSING) do
    add("Missing", sentences[index], "RuncodeWarning")
  end
  if #sentences > MAX_MISSING then
    add("Missing", "and " .. text.count(#sentences - MAX_MISSING, "more name"), "RuncodeWarning")
  end
  for _, note in ipairs(report.notes or {}) do
    add("Note", note, "RuncodeWarning")
  end
  local added, work = 0, 0
  for _, part in ipairs(report.parts or {}) do
    work = work + (part.role == "work" and part.count or 0)
    added = added + (part.role ~= "work" and part.role ~= "selected" and part.count or 0)
  end
  local counts = { work > 0 and text.count(work, "line") .. " of work (!)" or nil }
  counts[#counts + 1] = added > 0 and text.count(added, "line") .. " that the code needs (+)" or nil
  if counts[1] then
    add("Added", table.concat(counts, ", and "), work > 0 and "RuncodeWarning" or "RuncodeMuted")
  end
  if report.runner then
    add("Tests", report.runner .. (report.unsaved and ", which reads the saved file: write the buffer first" or ""))
  end
end

--- Who wants what, such as "Claude wants to run python".
---@param plan runcode.Plan
---@return string
function M.title(plan)
  local what = plan.input_for and ("type into run %d"):format(plan.input_for)
    or "run " .. (plan.kind == "code" and plan.language or "a " .. plan.kind)
  return (plan.caller == "agent" and "Claude (agent) wants to " or "You (user) asked to ") .. what
end

---@param plan runcode.Plan
---@param reasons? string[] Why it is dangerous or denied.
---@param label? string What to call the reasons.
---@return runcode.PlanText
function M.describe(plan, reasons, label)
  local above, below, invisible = {}, {}, 0
  local function reveal(line)
    pace.step()
    local shown, count = text.reveal(line)
    invisible = invisible + count
    return shown
  end
  local function add(name, value, group)
    above[#above + 1] = { label = name, value = reveal(value), group = group }
  end
  local function add_all(name, values, summary)
    local rows = above
    if #values > MAX_ABOVE.rows or #table.concat(values) > MAX_ABOVE.bytes then
      add(name, summary .. ", shown below the code", "RuncodeWarning")
      rows = below
    end
    for _, value in ipairs(values) do
      rows[#rows + 1] = { label = name, value = reveal(value) }
    end
  end

  for _, reason in ipairs(reasons or {}) do
    add(label or "Danger", reason, "RuncodeDanger")
  end
  add_report(plan, add)
  add_place(plan, add)
  local variables = {}
  for name, value in vim.spairs(plan.env or {}) do
    variables[#variables + 1] = name .. "=" .. value
  end
  add_all("Env", variables, text.count(#variables, "variable"))
  local stdin = plan.stdin
  if type(stdin) == "string" and stdin ~= "" then
    local part = #stdin > MAX_INPUT_BYTES and (", ONLY THE FIRST %s"):format(text.size(MAX_INPUT_BYTES)) or ""
    add_all("Input", text.lines(text.head(stdin, MAX_INPUT_BYTES)), text.size(#stdin) .. part)
  elseif not plan.input_for then
    add("Input", stdin == true and "kept open" or "none", "RuncodeMuted")
  end
  if not plan.input_for then
    add("Timeout", plan.timeout_ms == 0 and "none" or text.duration(plan.timeout_ms))
  end
  if plan.snapshot then
    add("Undo", "a snapshot is taken first")
  end

  local code = vim.tbl_map(reveal, text.lines(plan.source))
  if invisible > 0 then
    local value = text.count(invisible, "invisible character") .. ", spelled out"
    table.insert(above, 1, { label = "Warning", value = value, group = "RuncodeWarning" })
  end
  return { above = above, code = #code > 0 and code or { "" }, parts = (plan.report or {}).parts, below = below }
end

--- Moves the rows that every plan has below the code.
---@param described runcode.PlanText
function M.code_first(described)
  local above, below = {}, {}
  for _, row in ipairs(described.above) do
    local routine = row.group == "RuncodeMuted" or (not row.group and row.label ~= "Env" and row.label ~= "Input")
    table.insert(routine and below or above, row)
  end
  described.above, described.below = above, vim.list_extend(below, described.below)
end

--- Lays a described plan out in rows.
---@param described runcode.PlanText
---@return runcode.PlanRows
function M.rows(described)
  local lines, spans, numbers, roles, highest = {}, {}, {}, {}, 1
  local function add(row)
    local first = #lines
    text.append(lines, row.label .. (" "):rep(LABEL_WIDTH - #row.label) .. row.value, "↪ ")
    if #spans < MAX_SPANS then
      spans[#spans + 1] = { first, 0, { end_col = #row.label, hl_group = "RuncodeMuted" } }
      spans[#spans + 1] = row.group and { first, LABEL_WIDTH, { end_row = #lines, hl_group = row.group } }
    end
  end
  vim.iter(described.above):each(add)
  lines[#lines + 1] = described.above[1] and ""
  local first = #lines + 1
  local line_numbers, line_roles = margin.of_lines(described.parts, #described.code)
  for index, line in ipairs(described.code) do
    local number, role, start = line_numbers[index] or "", line_roles[index] or "scaffolding", #lines
    text.append(lines, line, "↪ ")
    highest = math.max(highest, tonumber(number) or 0)
    for row = start + 1, #lines do
      numbers[#numbers + 1], roles[#roles + 1] = row == start + 1 and number or "", role
    end
    if role ~= "selected" and #spans < MAX_SPANS then
      spans[#spans + 1] = { start, 0, { line_hl_group = "RuncodeTaken" } }
    end
  end
  lines[#lines + 1] = described.below[1] and ""
  vim.iter(described.below):each(add)
  local last, longest = first + #numbers - 1, 0
  for _, line in ipairs(lines) do
    pace.step()
    longest = math.max(longest, #line)
  end
  return {
    lines = lines,
    first = first,
    last = last,
    numbers = numbers,
    roles = roles,
    highest = highest,
    longest = longest,
    spans = spans,
  }
end

--- Puts the first rows in a buffer now, and any more a slice at a time.
---@param buf integer
---@param rows runcode.PlanRows
---@param on_growth? fun() Called after each later slice.
function M.fill(buf, rows, on_growth)
  local lines, written, marked = rows.lines, 0, 0
  local function write()
    local slice, bytes = {}, 0
    repeat
      slice[#slice + 1] = lines[written + #slice + 1]
      bytes = bytes + #slice[#slice]
    until written + #slice == #lines or #slice == SLICE.rows or bytes >= SLICE.bytes
    windows.write(buf, written, -1, slice)
    written = written + #slice
    for index = marked + 1, #rows.spans do
      local span = rows.spans[index]
      if (span[3].end_row or span[1] + 1) > written then
        break
      end
      vim.api.nvim_buf_set_extmark(buf, namespace, unpack(span))
      marked = index
    end
  end
  local function go_on()
    if written < #lines and vim.api.nvim_buf_is_loaded(buf) then
      -- It fails while text is locked, which passes.
      if pcall(write) and on_growth then
        on_growth()
      end
      vim.defer_fn(go_on, 1)
    end
  end
  write()
  vim.defer_fn(go_on, 1)
end

return M
