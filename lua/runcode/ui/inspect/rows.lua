-- The rows of a table in a session, of which only those near the screen are fetched.
local grid = require("runcode.ui.inspect.grid")
local runs = require("runcode.runs")
local sessions = require("runcode.runs.sessions")
local status = require("runcode.ui.status")

--- How many rows are fetched at once. It is more than a window shows.
local CHUNK = 200
--- How many of those are above the first that is wanted.
local LEAD = 50

---@class runcode.Rows
---@field subject runcode.Inspect What is shown, with its order and its filter.
---@field page? runcode.TablePage The rows that have been fetched.
---@field offset integer How many rows are above those.
---@field inspected? runcode.Inspected
---@field is_table? boolean Otherwise the rows are the parts of a value.
---@field problem? string Why the last fetch failed.
---@field is_loading? boolean
---@field private asked? runcode.Inspect The subject of the last fetch.
---@field private next_fetch? fun() What was asked for while a fetch was under way.
---@field private next_changes? table
---@field private on_change fun()
local Rows = {}
Rows.__index = Rows

---@param subject runcode.Inspect
---@param on_change fun() Called after each fetch.
---@return runcode.Rows
function Rows.new(subject, on_change)
  return setmetatable({ subject = subject, offset = 0, on_change = on_change }, Rows)
end

--- A value that is no table is shown as a table of its parts.
---@param result runcode.Result
---@return runcode.TablePage?
local function page_of(result)
  if not result.variables then
    return result.table
  end
  local page = { columns = { "type", "size", "value" }, types = {}, rows = {}, labels = {}, total_columns = 3 }
  for index, part in ipairs(result.variables) do
    page.labels[index], page.rows[index] = part.name, { part.type, part.size or "", part.preview }
  end
  page.total = result.inspected.total
  return page
end

---@param subject runcode.Inspect
---@param changes? table `vim.NIL` removes a field.
---@return runcode.Inspect
local function changed(subject, changes)
  return vim.tbl_map(function(value)
    if value ~= vim.NIL then
      return value
    end
  end, vim.tbl_extend("force", subject, changes or {}))
end

--- The subject as it will be once the rows that were asked for have come.
---@return runcode.Inspect
function Rows:wanted()
  return self.is_loading and changed(self.asked, self.next_changes) or self.subject
end

--- Whether the session has to finish other code first.
---@return boolean
function Rows:is_waiting()
  return self.is_loading == true and sessions.is_busy(self.subject)
end

--- Fetches the rows around one, from 0. With `changes` the subject is changed, unless that fails.
---@param row integer
---@param changes? table `vim.NIL` removes a field.
---@param may_ask? boolean It may open a prompt, which then takes the focus at once.
function Rows:fetch(row, changes, may_ask)
  if self.is_loading then
    local earlier = self.next_changes
    self.next_changes = (earlier or changes) and vim.tbl_extend("force", earlier or {}, changes or {})
    self.next_fetch = function()
      self:fetch(row, self.next_changes, may_ask)
    end
    return
  end
  self.next_fetch, self.next_changes = nil, nil
  local subject = changed(self.subject, changes)
  local offset = math.max(0, row - LEAD)
  local function on_done(result, run)
    self.is_loading, self.problem = false, result.status ~= "ok" and status.problem(result) or nil
    if not self.problem then
      self.subject = vim.tbl_extend("force", subject, sessions.of(run))
      self.subject.expression = result.edited or subject.expression
      self.subject.kept, self.subject.confirm = subject.expression ~= nil or nil, nil
      self.page, self.offset, self.inspected = page_of(result), offset, result.inspected
      self.is_table = result.table ~= nil
    end
    self.on_change()
    if self.next_fetch and not self.is_loading then
      self.next_fetch()
    end
  end
  local function start()
    local run = runs.inspect(vim.tbl_extend("force", subject, { offset = offset, limit = CHUNK }), on_done)
    self.is_loading, self.asked = true, subject
    return run
  end
  if may_ask then
    require("runcode.ui.prompt").expect_new(start)
  else
    start()
  end
end

--- The label and the cells of a row, from 0, if that has been fetched.
---@param row integer
---@return string[]?
function Rows:cells(row)
  local index = row - self.offset + 1
  local cells = self.page and self.page.rows[index]
  return cells and vim.tbl_map(grid.fit, { self.page.labels[index], unpack(cells) })
end

--- What is shown, such as `config.db` or an expression.
---@return string
function Rows:title()
  return table.concat({ self.subject.expression or "", unpack(self.subject.path or {}) }, "."):match("^%.?(.*)")
end

return Rows
