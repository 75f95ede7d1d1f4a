-- What the keys in a run's pane do.
local M = {}

--- The ways to run a request again, which come from a layer above the UI.
---@class runcode.Rerun
---@field again fun(run: runcode.Run)
---@field with_missing fun(run: runcode.Run) Adds the work or the values that the run lacked.
---@field type fun(session: runcode.Session, code: string) Runs a line that was typed into a transcript.

---@param run runcode.Run
local function check_input_open(run)
  if run.result then
    error("the run has ended", 0)
  elseif (run.plan or run.request).stdin ~= true then
    error("this run's input is not open", 0)
  end
end

---@param run runcode.Run
---@param input? string Nil ends the input.
function M.write(run, input)
  check_input_open(run)
  local taken, problem = run:write(input)
  if not taken then
    error(problem, 0)
  end
end

---@param run runcode.Run
---@return boolean
local function has_timeout(run)
  return not run.result and not run.is_lifted and run.plan ~= nil and run.plan.timeout_ms > 0
end

---@param run runcode.Run
function M.lift_timeout(run)
  if not has_timeout(run) then
    error(run.result and "the run has ended" or "this run has no timeout", 0)
  end
  run:lift_timeout()
  require("runcode.ui.message").info("this run now has no timeout")
  require("runcode.ui.redraw").soon()
end

--- Opens the picture or the log that the cursor's line names. Otherwise it opens every picture, or else the log.
---@param run runcode.Run
local function open_picture_or_log(run)
  local result = run.result or {}
  local line = vim.api.nvim_get_current_line()
  local images = result.images or {}
  local chosen = vim.tbl_filter(function(path)
    return line:find(path, 1, true) ~= nil
  end, images)
  local wants_log = result.log_path and (#images == 0 or line:find(result.log_path, 1, true))
  if wants_log then
    local buf = vim.fn.bufadd(result.log_path)
    vim.bo[buf].modeline, vim.bo[buf].swapfile = false, false
    vim.cmd(("tab sbuffer %d"):format(buf))
  elseif #images == 0 then
    error("this run has no picture or log", 0)
  else
    vim.tbl_map(require("runcode.ui.images").open, #chosen > 0 and chosen or images)
  end
end

---@param run runcode.Run
local function show_locals(run)
  local variables = (run.result or {}).locals or error("only an uncaught error in Python or Lua leaves variables", 0)
  local lines = vim.tbl_map(function(variable)
    return ("%s: %s = %s"):format(variable.name, variable.type, variable.preview)
  end, variables)
  require("runcode.ui.popup")(table.concat(lines, "\n"), "runcode.locals")
end

--- The keys of a pane with a run's output.
---@param get_run fun(): runcode.Run Gives the run that they act on.
---@param rerun runcode.Rerun
---@return table<string, fun()>
function M.keys(get_run, rerun)
  local function stop(run)
    require("runcode.runs").stop(run.id)
  end
  return vim.tbl_map(function(action)
    return function()
      action(get_run())
    end
  end, {
    x = stop,
    ["<C-c>"] = stop,
    r = rerun.again,
    c = rerun.with_missing,
    o = open_picture_or_log,
    K = show_locals,
    T = M.lift_timeout,
    ["<CR>"] = function(run)
      require("runcode.ui.errors").jump(run)
    end,
  })
end

--- The keys of a pane in which the program cannot be typed into directly.
---@param run runcode.Run
---@param on_input fun(line: string)
---@return table<string, fun()>
function M.input_keys(run, on_input)
  return {
    i = function()
      check_input_open(run)
      vim.ui.input({ prompt = "Input: " }, function(line)
        require("runcode.ui.message").try(function()
          if line then
            M.write(run, line .. "\n")
            on_input(line)
          end
        end)
      end)
    end,
    D = function()
      M.write(run, nil)
    end,
  }
end

--- The keys worth showing in the header.
---@param run runcode.Run
---@param piped boolean Its input is a pipe, and not a terminal to type into.
---@return string[][]
function M.hints(run, piped)
  local result, hints = run.result, {}
  if result then
    local work, parameters = require("runcode.ui.values").lacks(run)
    if work or parameters then
      hints[#hints + 1] = { "c", work and "add work" or "give a value" }
    end
    if result.locals and not (work or parameters) then
      hints[#hints + 1] = { "K", "locals" }
    end
    if result.images and #result.images > 0 then
      hints[#hints + 1] = { "o", "picture" }
    end
    hints[#hints + 1] = { "r", "rerun" }
  else
    hints[#hints + 1] = { "x", "stop" }
    if piped and (run.plan or run.request).stdin == true then
      hints[#hints + 1] = { "i", "input" }
    end
    hints[#hints + 1] = has_timeout(run) and { "T", "no timeout" } or nil
    hints[#hints + 1] = hints[2] and hints[2][1] == "i" and { "D", "end input" } or nil
    hints[#hints + 1] = { "r", "restart" }
  end
  table.insert(hints, math.min(result and 3 or 4, #hints + 1), { "q", "close" })
  return hints
end

return M
