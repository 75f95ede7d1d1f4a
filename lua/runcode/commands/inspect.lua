-- :RunCode vars and view, which look inside a session.
local chain = require("runcode.source.chain")
local sessions = require("runcode.runs.sessions")
local source = require("runcode.source")

local M = {}

local SESSION_KEYS = { session = true, kernel = true, target = true, language = true }

--- Takes the leading words that name a session off a command's arguments.
---@param line string
---@return runcode.Session? named, string rest
local function take_session(line)
  local named = {}
  while true do
    local key, value, rest = line:match("^%s*(%l+)=([^%s=]%S*)(.*)")
    if not SESSION_KEYS[key] then
      return next(named) and named or nil, (vim.trim(line):gsub("^%-%-%s+", ""))
    end
    named[key], line = value, rest
  end
end

--- The session that the person means if they name none: this window's, or else the one that they last used.
---@return runcode.Session
local function session_here()
  local buf = vim.api.nvim_get_current_buf()
  local _, pane = require("runcode.ui.display.split").window()
  local shown = pane and pane.buf == buf and pane.run and sessions.of(pane.run)
  local own = sessions.of_buffer(buf, source.language_at(buf, vim.fn.line(".")) or nil) or sessions.of_buffer(buf)
  return shown or own or sessions.latest() or {}
end

---@param call runcode.Invocation
function M.vars(call)
  local named, rest = take_session(call.line)
  if rest ~= "" then
    error(("vars takes only session, kernel, target and language, not %q"):format(rest), 0)
  end
  require("runcode.ui.inspect.variables").open(named or session_here(), named == nil)
end

---@param call runcode.Invocation
function M.view(call)
  local named, expression = take_session(call.line)
  local subject = vim.tbl_extend("force", {}, named or session_here())
  if expression == "" and call.region then
    expression =
      table.concat(call.region.lines or vim.fn.getline(call.region.first, call.region.last) --[[@as string[] ]], "\n")
  end
  if expression:find("%S") then
    subject.expression = expression
  else
    subject.path = chain.at(vim.api.nvim_get_current_line(), vim.fn.col(".") - 1, subject.language)
      or error("put the cursor on a variable, or give an expression", 0)
  end
  require("runcode.ui.inspect.view").open(subject, call.bang)
end

---@param lead string
---@return string[]
function M.complete(lead)
  return vim.tbl_filter(function(word)
    return SESSION_KEYS[word:match("^%l*")]
  end, require("runcode.commands.arguments").complete(lead))
end

return M
