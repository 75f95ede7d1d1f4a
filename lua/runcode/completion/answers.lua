-- Completion items and hover texts from a live session. Nothing here waits for one that is busy.
local chain = require("runcode.source.chain")
local runs = require("runcode.runs")
local sessions = require("runcode.runs.sessions")

local M = {}

--- After this long the answer is what was known before.
local WAIT_MS = 1000
local MAX_ITEMS = 2000
local MAX_REMEMBERED = 64
local KINDS = vim.lsp.protocol.CompletionItemKind

--- The last result of each question, for while its session is busy.
---@type table<string, runcode.Result>
local remembered = {}
--- The callbacks that wait for each question that has been asked.
---@type table<string, fun(result?: runcode.Result)[]>
local waiting = {}

---@param session runcode.Session
---@param question runcode.Inspect
---@param on_result fun(result?: runcode.Result) Called once.
local function ask(session, question, on_result)
  local key = sessions.key(session) .. vim.inspect(question)
  if not sessions.is_alive(session) then
    return on_result(nil)
  elseif sessions.is_busy(session) then
    return on_result(remembered[key])
  elseif waiting[key] then
    return table.insert(waiting[key], on_result)
  end
  local callbacks = { on_result }
  local function answer()
    waiting[key] = waiting[key] ~= callbacks and waiting[key] or nil
    while callbacks[1] do
      table.remove(callbacks, 1)(remembered[key])
    end
  end
  runs.inspect(vim.tbl_extend("error", session, question), function(result)
    remembered = vim.tbl_count(remembered) < MAX_REMEMBERED and remembered or {}
    remembered[key] = result.status == "ok" and result or nil
    answer()
  end)
  waiting[key] = callbacks
  vim.defer_fn(answer, WAIT_MS)
end

---@param variable runcode.Variable
---@param typing runcode.Typing
---@return integer
local function kind_of(variable, typing)
  local kind = variable.type:lower()
  if kind:find("function") or kind:find("method") then
    return #typing.path > 0 and KINDS.Method or KINDS.Function
  end
  return ({ module = KINDS.Module, type = KINDS.Class, property = KINDS.Property })[kind]
    or (#typing.path > 0 and KINDS.Field or KINDS.Variable)
end

---@param variable runcode.Variable
---@param typing runcode.Typing
---@param language? string
---@param position lsp.Position
---@return lsp.CompletionItem?
local function item_for(variable, typing, language, position)
  local name = variable.name
  local item = { label = name, kind = kind_of(variable, typing), detail = variable.type }
  local start = { line = position.line, character = position.character - vim.fn.strutf16len(typing.prefix, 1) }
  if name:find("[%c\\\"'`]") or (name:find("^%d+$") and variable.type ~= "key") then
    return nil
  elseif typing.is_key then
    item.textEdit = { range = { start = start, ["end"] = position }, newText = name }
  elseif variable.type == "key" or not chain.is_name(name, language) then
    if language == "r" or language == "sql" then
      item.insertText = "`" .. name .. "`"
    elseif #typing.path == 0 then
      return nil
    else
      -- It can't follow a dot, so a bracket takes the dot's place.
      local dot = { start = { line = start.line, character = start.character - 1 }, ["end"] = start }
      item.insertText, item.filterText = '["' .. name .. '"]', name
      item.additionalTextEdits = { { range = dot, newText = "" } }
    end
  end
  return item
end

---@param session runcode.Session
---@param before string The line up to the cursor.
---@param position lsp.Position
---@param on_list fun(list: lsp.CompletionList)
function M.complete(session, before, position, on_list)
  local typing = chain.typing(before, session.language)
  if not typing then
    return on_list({ isIncomplete = false, items = {} })
  end
  local question = { path = typing.path, show = typing.is_key and "parts" or "members", limit = MAX_ITEMS }
  ask(session, question, function(result)
    local items = {}
    for index, variable in ipairs(result and result.variables or {}) do
      local item = item_for(variable, typing, session.language, position)
      items[#items + 1] = item and vim.tbl_extend("error", item, { sortText = ("%04d"):format(index) })
    end
    on_list({ isIncomplete = result == nil, items = items })
  end)
end

---@param session runcode.Session
---@param line string
---@param column integer In bytes, from 0.
---@param on_hover fun(hover: lsp.Hover?)
function M.hover(session, line, column, on_hover)
  local path = chain.at(line, column, session.language)
  if not path then
    return on_hover(nil)
  end
  ask(session, { path = path, show = "parts", limit = 0 }, function(result)
    local value = result and result.inspected
    if not value then
      return on_hover(nil)
    end
    local head = ("%s: %s%s"):format(path[#path], value.type, value.size and " (" .. value.size .. ")" or "")
    local text = vim.trim(table.concat({ head, value.preview, "", value.doc }, "\n"))
    -- As code, so that none of the value is taken for markup.
    local fence = ("`"):rep(3 + #text:gsub("[^`]", ""))
    on_hover({ contents = { kind = "markdown", value = ("%stext\n%s\n%s"):format(fence, text, fence) } })
  end)
end

return M
