-- Chooses the session or the kernel for a command that names none, from the options.
local config = require("runcode.config")
local message = require("runcode.ui.message")
local native = require("runcode.native")

local M = {}

--- The reasons for not using the `session` option that the person has been given.
---@type table<string, true>
local told = {}

--- The kernel that the `kernel` option has for a language, under any of its names.
---@param name string
---@return string?
local function kernel_for(name)
  local function own_name(alias)
    return (native.get().language(alias) or { name = alias:lower() }).name
  end
  for alias, kernel in vim.spairs(config.get().kernel) do
    if own_name(alias) == own_name(name) then
      return kernel
    end
  end
end

--- What about a request needs a new process, if anything.
---@param request runcode.Request
---@return string?
local function need_of_process(request)
  return request.test and "a test"
    or (request.args or {})[1] and "a run with arguments"
    or request.display == "terminal" and "a terminal"
    or nil
end

--- What keeps a request out of a session, if anything.
---@param request runcode.Request
---@return string?
function M.obstacle(request)
  local language = native.get().language(request.language or "python")
  if not language or not language.sessions then
    return language and language.name or "this language"
  elseif request.target and not language.far_sessions then
    return language.name .. " on a target"
  end
  return need_of_process(request)
end

--- Gives a request with a language its kernel or its session. An empty `kernel` or `session` turns the options off.
---@param request runcode.Request
---@param fallback? string The session to use if the option names none.
function M.choose(request, fallback)
  local is_open = not request.session and not request.kernel
  local kernel = is_open and not request.target and not request.trace and not need_of_process(request)
  request.kernel = request.kernel or kernel and kernel_for(request.language or "python") or nil
  local option = config.get().session
  if not request.session and (request.kernel or "") == "" and (option or fallback) then
    local obstacle = M.obstacle(request)
    request.session = not obstacle and (option or fallback) or nil
    if obstacle and option and not told[obstacle] and not request.dry_run then
      told[obstacle] = true
      -- After the command, whose own message or prompt would replace this.
      vim.schedule(function()
        message.warn(("%s has no session: no state is kept"):format(obstacle))
      end)
    end
  end
  request.session = request.session ~= "" and request.session or nil
  request.kernel = request.kernel ~= "" and request.kernel or nil
end

return M
