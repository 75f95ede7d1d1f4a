-- Runs scripts/install.sh and reports how it goes.
--
-- build.lua loads this file by path, before the plugin is on 'runtimepath', so
-- it requires no other module.
local M = {}

--- How many lines of output explain a failure.
local KEPT_LINES = 30

---@class runcode.install.Outcome
---@field error? string Why the build failed.
---@field warnings string[] Why a release was not used, say.

---@param script string
---@return string[]
local function command(script)
  if jit.os == "Windows" then
    -- The sh that comes with Git is not on PATH, but an alias reaches it.
    return { "git", "-c", "alias.runcode-sh=!sh", "runcode-sh", script }
  end
  return { "/bin/sh", script }
end

--- Starts the build. It is a job, so it ends with the editor, and cargo with it.
---@param root string The plugin's folder.
---@param on_progress fun(line: string)
---@param on_done fun(outcome: runcode.install.Outcome)
function M.start(root, on_progress, on_done)
  local kept, warnings, unfinished, count = {}, {}, "", ""

  ---@param problem? string
  local function finish(problem)
    on_done({ error = problem, warnings = warnings })
  end

  ---@param line string
  local function read(line)
    local done, total = line:match("^%s*Building %[.*%] (%d+)/(%d+)")
    if done then
      count = ("[%s/%s] "):format(done, total)
    elseif line:find("%S") and not line:find("^%s*Downloading %d+ crate") and not line:find("^%s*Fetch %[") then
      warnings[#warnings + 1] = line:match("^runcode: warning: (.*)")
      line = line:gsub("^runcode: ", ""):gsub("%s+$", "")
      on_progress((line:find("^%s*Compiling ") and count or "") .. vim.trim(line))
      if not line:find("^%s*Compiling ") and not line:find("^%s*Download") then
        kept[#kept + 1] = line
      end
    end
  end

  local script = root .. "/scripts/install.sh"
  if not vim.uv.fs_stat(script) then
    return finish("this copy has no sources to build from. Unpack its release archive again")
  end
  local started, job = pcall(vim.fn.jobstart, command(script), {
    cwd = root,
    stdin = "null",
    -- Only cargo's progress bar tells how many steps there are.
    env = { CARGO_TERM_COLOR = "never", CARGO_TERM_PROGRESS_WHEN = "always", CARGO_TERM_PROGRESS_WIDTH = "80" },
    on_stderr = function(_, data)
      local lines = vim.split(unfinished .. table.concat(data, "\n"), "[\r\n]")
      unfinished = table.remove(lines)
      vim.iter(lines):each(read)
    end,
    on_exit = function(_, code)
      read(unfinished)
      local output = table.concat(kept, "\n", math.max(1, #kept - KEPT_LINES + 1))
      local reason = output == "" and "exit status " .. code or output
      finish(code ~= 0 and "the build failed:" .. (#kept > 1 and "\n" or " ") .. reason or nil)
    end,
  })
  if not started or job <= 0 then
    finish(("the build could not start %s: %s"):format(command(script)[1], job))
  end
end

return M
