-- :RunCode history: picks a past request and sends it through the gate again.
local message = require("runcode.ui.message")
local text = require("runcode.ui.text")

local M = {}

--- A line of the history file. Only what is read here is listed: the engine makes the request from all of it.
---@class runcode.HistoryEntry
---@field time integer
---@field caller runcode.Caller
---@field kind runcode.Kind
---@field text string
---@field language? string
---@field file? string
---@field line? integer
---@field column? integer
---@field args? string[]
---@field test? boolean
---@field call? string
---@field root string
---@field cwd string With a target, a folder over there, or empty.
---@field env_names? string[]
---@field had_input? boolean
---@field open_input? boolean
---@field timeout_ms? integer
---@field kernel? string
---@field target? string
---@field status string
---@field exit_code? integer

local TEXT_CELLS = 200
local BYTE_ORDER_MARK = "\239\187\191"

--- An entry's text on one line, after a note such as "[test]" or "[-- arguments]" on how it ran.
---@param entry runcode.HistoryEntry
---@return string
local function preview(entry)
  local line = vim.trim(text.head(entry.text, 4 * TEXT_CELLS)):gsub("%s+", function(gap)
    return gap:find("\n") and " ⏎ " or " "
  end)
  local mode = entry.test and "test " or entry.call and "call " or ""
  local arguments = entry.call or entry.args and table.concat(entry.args, " ")
  local note = mode .. (arguments and "-- " .. arguments or "")
  if note ~= "" then
    line = ("[%s] %s"):format(text.fit(vim.trim(note), 40), line)
  end
  return text.fit(line, TEXT_CELLS)
end

---@param entry runcode.HistoryEntry
---@param root string
---@return string
local function label(entry, root)
  local time = os.date("%m-%d %H:%M", entry.time) or "?"
  local outcome = entry.status == "failed" and entry.exit_code and "exit " .. entry.exit_code or entry.status
  local target = entry.target and text.fit(entry.target, 20) .. " " or ""
  local language = entry.kind == "code" and text.fit(entry.language or entry.kernel or "", 20) .. ":" or "$"
  local line = ("%s  %-5s  %-9s  %s%s %s"):format(time, entry.caller, outcome, target, language, preview(entry))
  if entry.root == root then
    return line
  end
  local project = vim.fn.fnamemodify(text.fit(entry.root, 4096), ":~")
  return line .. "  in " .. text.fit(project, 60)
end

--- The code in the file that an entry came from, as it is saved now.
---@param entry runcode.HistoryEntry
---@return string?
local function saved_code(entry)
  local stat = entry.file and vim.uv.fs_stat(entry.file)
  local file = stat and stat.type == "file" and io.open(entry.file, "rb")
  if not file then
    return nil
  end
  local engine, fences = require("runcode.native").get(), require("runcode.source.fence")
  local saved = file:read(engine.text_limit() + 1) or ""
  file:close()
  if #saved > engine.text_limit() then
    return require("runcode.source").oversized_context()
  end
  local lines = vim.split(saved:gsub("^" .. BYTE_ORDER_MARK, ""), "\r?\n")
  if entry.file:find("%.%a?md$") or entry.file:find("%.markdown$") then
    local function is_in_language(fence)
      return fence.evaluates and (engine.language(fence.language or "") or {}).name == entry.language
    end
    lines = fences.only(lines, vim.tbl_filter(is_in_language, fences.parse(lines)))
  end
  return require("runcode.source").context(lines)
end

--- The line on which `code` begins in `context`, nearest to where it was.
---@param context string
---@param code string
---@param was integer
---@return integer?
local function line_of(context, code, was)
  local nearest, line, counted_to = nil, 1, 1
  local at = context:find(code, 1, true)
  while at do
    local _, newlines = context:sub(counted_to, at - 1):gsub("\n", "")
    line, counted_to = line + newlines, at
    if not nearest or math.abs(line - was) < math.abs(nearest - was) then
      nearest = line
    end
    if line >= was then
      -- Any later match is further away.
      break
    end
    at = context:find(code, at + #code, true)
  end
  return nearest
end

--- Where the code is in its file, for its definitions.
---@param entry runcode.HistoryEntry
---@return runcode.Origin?
local function origin(entry)
  local context, was = saved_code(entry), entry.line or 1
  local line = context and line_of(context, vim.fn.trim(entry.text, "", 2), was)
  -- A function or a test is read from the file, so something other than the entry's code would run.
  if not line and (entry.call or (entry.test and entry.file)) then
    error(("use :RunCode %s, as the saved file does not have this code"):format(entry.call and "function" or "test"), 0)
  end
  return context
    and { name = entry.file, path = entry.file, line = line or was, column = entry.column, context = context }
end

--- Runs an entry again. An agent's request keeps that caller, and a sandboxed one stays in the sandbox.
---@param entry runcode.HistoryEntry
---@param root string
---@param bang boolean
local function replay(entry, root, bang)
  local request, problem = require("runcode.native").get().recorded_request(entry)
  if not request then
    error(problem, 0)
  end
  request.origin = origin(entry)
  -- The person is asking for it now, so it is shown even if it was hidden then.
  if request.display == "none" then
    request.display = nil
  end
  local changes = {}
  if not entry.target and not vim.startswith(entry.cwd .. "/", root:gsub("/$", "") .. "/") then
    request.cwd = nil
    changes[#changes + 1] = "in this project, not in " .. entry.cwd
  end
  changes[#changes + 1] = entry.env_names and "without " .. table.concat(entry.env_names, ", ") or nil
  changes[#changes + 1] = entry.had_input and "without its input" or nil
  if #changes > 0 then
    -- It is not the request that was made then, so the person should see it.
    request.confirm = true
    message.warn("replaying " .. table.concat(changes, "; "))
  end
  local launch = require("runcode.launch")
  launch.add_defaults(request, bang and #changes == 0)
  if entry.caller == "agent" then
    -- As in the tool call: end of input, and its own timeout or else the usual one.
    request.stdin, request.timeout_ms = nil, entry.timeout_ms
  elseif entry.open_input ~= nil then
    request.stdin, request.timeout_ms = entry.open_input or nil, entry.timeout_ms
  end
  launch.start(entry.kind, request, nil, entry.caller)
end

--- What may differ between two entries of one request.
local OUTCOME = { "time", "status", "exit_code", "signal", "duration_ms", "verdict", "reasons", "line", "column" }

--- The newest entry of each request: this project's, and with `all` then those of the others.
---@param entries runcode.HistoryEntry[]
---@param root string
---@param all boolean
---@return runcode.HistoryEntry[]
local function choose(entries, root, all)
  local own, others, seen = {}, {}, vim.defaulttable(function()
    return {}
  end)
  for _, entry in ipairs(entries) do
    local request = vim.tbl_extend("force", {}, entry)
    for _, name in ipairs(OUTCOME) do
      request[name] = nil
    end
    local alike = seen[entry.root .. "\0" .. entry.text]
    if not vim.iter(alike):any(function(other)
      return vim.deep_equal(other, request)
    end) then
      table.insert(alike, request)
      table.insert(entry.root == root and own or others, entry)
    end
  end
  return vim.list_extend(own, all and others or {})
end

--- Offers the past requests, newest first.
---@param bang boolean Skip the ordinary prompt.
---@param all boolean Offer those of other projects too.
function M.pick(bang, all)
  local config = require("runcode.config")
  local entries, problem = require("runcode.native").get().history()
  if not entries then
    error("the history can't be kept: " .. problem, 0)
  elseif #entries == 0 then
    return message.info(config.get().history.enabled and "the history is empty" or "the history is turned off")
  end
  local function root()
    local folder = config.root()
    return vim.uv.fs_realpath(folder) or folder
  end
  local listed_in = root()
  entries = choose(entries, listed_in, all)
  if #entries == 0 then
    return message.info("nothing has run here yet: see :RunCode history all")
  end
  vim.ui.select(entries, {
    prompt = "Run again",
    kind = "runcode.history",
    format_item = function(entry)
      return label(entry, listed_in)
    end,
  }, function(entry)
    if entry then
      message.try(function()
        replay(entry, root(), bang)
      end)
    end
  end)
end

return M
