-- Runs Lua or Vimscript in this editor, once the gate has let it through.
local events = require("runcode.runs.events")
local text = require("runcode.ui.text")

local M = {}

--- As much as a result keeps of a stream.
local MAX_OUTPUT = 2 ^ 20
--- As much as a display keeps.
local MAX_SHOWN_LINES = 10000

---@class runcode.here.Outcome
---@field output string
---@field value? string
---@field problem? string
---@field line? integer Where that arose.

---@param convert fun(value: any): string
---@param ... any
---@return string[]
local function each(convert, ...)
  local texts = {}
  for index = 1, select("#", ...) do
    texts[index] = convert((select(index, ...)))
  end
  return texts
end

--- Calls `action` while all that Lua prints is collected, and returns that.
---@param action fun()
---@return string
local function collecting(action)
  local parts, size, is_over = {}, 0, false
  local function add(part)
    parts[#parts + 1], size = size <= MAX_OUTPUT and part or nil, size + #part
  end
  local function show(value)
    return type(value) == "string" and value or vim.inspect(value)
  end
  local restorers = {}
  local function replace(owner, name, convert, between, ending)
    local original = owner[name]
    local function collect(...)
      -- The code may have kept this function.
      if is_over then
        return original(...)
      end
      add(table.concat(each(convert, ...), between) .. ending)
      if owner == vim then
        return ...
      end
    end
    owner[name] = collect
    restorers[#restorers + 1] = function()
      owner[name] = owner[name] == collect and original or owner[name]
    end
  end
  replace(_G, "print", tostring, "\t", "\n")
  replace(vim, "print", show, "\n", "\n")
  replace(io, "write", tostring, "", "")
  action()
  is_over = true
  vim.tbl_map(pcall, restorers)
  return table.concat(parts)
end

---@param code runcode.EditorCode
---@return runcode.here.Outcome
local function run_lua(code)
  local name, outcome = "@" .. code.name, {}
  local chunk, problem = loadstring(code.valued or "return return", name)
  if not chunk then
    chunk, problem = loadstring(code.text, name)
  end
  if not chunk then
    local line, message = tostring(problem):match(":(%d+): (.*)")
    return { output = "", line = tonumber(line), problem = message or problem }
  end
  local function note_error(error)
    local level, frame = 2, debug.getinfo(2, "Sl")
    while frame and frame.source ~= name do
      level = level + 1
      frame = debug.getinfo(level, "Sl")
    end
    local message = type(error) == "string" and error or vim.inspect(error)
    local place = frame and ("%s:%d: "):format(frame.short_src, frame.currentline) or "\n"
    outcome.line = frame and frame.currentline
    outcome.problem = vim.startswith(message, place) and message:sub(#place + 1) or message
  end
  local function keep_value(...)
    if select("#", ...) > 1 or ... ~= nil then
      outcome.value = table.concat(
        each(function(value)
          return vim.inspect(value, { depth = 4 })
        end, ...),
        ", "
      )
    end
  end
  outcome.output = collecting(function()
    xpcall(function()
      keep_value(chunk())
    end, note_error)
  end)
  return outcome
end

--- Messages are collected by the outer command, so that an error loses none.
local SOURCE = [[
try
  execute 'source' fnameescape(remove(g:, 'runcode_file'))
catch
  let g:runcode_error = [v:exception, v:throwpoint]
endtry]]

---@param code runcode.EditorCode
---@return runcode.here.Outcome
local function run_vimscript(code)
  local file = vim.fn.tempname() .. ".vim"
  vim.fn.writefile(vim.split(code.text, "\n", { plain = true }), file)
  vim.g.runcode_file = file
  local output = vim.fn.execute(vim.split(SOURCE, "\n")):gsub("^\n", "")
  vim.fn.delete(file)
  local outcome, caught = { output = output ~= "" and output .. "\n" or "" }, vim.g.runcode_error
  vim.g.runcode_error = nil
  if caught then
    local _, name_end = caught[2]:find(vim.fs.basename(file), 1, true)
    outcome.line = tonumber(name_end and caught[2]:match("^%D+(%d+)", name_end + 1) or "")
    outcome.problem = caught[1]:gsub("^Vim%b():", ""):gsub("^Vim:", "")
  end
  return outcome
end

--- Runs the code of a run that the engine has approved, and makes the result say what happened.
---@param run runcode.Run
---@param result runcode.Result
function M.carry_out(run, result)
  local code, started = assert(run.plan.in_editor, "the plan has no code"), vim.uv.hrtime()
  local outcome = (run.plan.language == "vim" and run_vimscript or run_lua)(code)
  result.duration_ms = math.floor((vim.uv.hrtime() - started) / 1e6)
  result.stdout, result.value = text.head(outcome.output, MAX_OUTPUT), outcome.value
  if #outcome.output > MAX_OUTPUT then
    result.truncated, result.warnings = true, vim.list_extend(result.warnings or {}, { "the output was cut at 1 MiB" })
  end
  if outcome.problem then
    local problem = text.head(outcome.problem, MAX_OUTPUT):gsub("\nstack traceback:.*", "")
    local first_line = problem:match("^[^\n]*")
    result.status, result.message = "failed", result.missing and result.message or "the code raised an error"
    result.stderr = (outcome.line and ("%s:%d: "):format(code.name, outcome.line) or "") .. problem .. "\n"
    result.diagnostics = { outcome.line and { line = outcome.line, message = first_line, severity = "error" } }
  end
  local blocks = vim.tbl_map(function(stream)
    local lines = text.lines(result[stream])
    return { stream = stream, lines = vim.tbl_map(text.reveal, vim.list_slice(lines, #lines - MAX_SHOWN_LINES + 1)) }
  end, { "stdout", "stderr" })
  events.publish("frame", run, { skipped = 0, blocks = blocks, partial = {} })
end

return M
