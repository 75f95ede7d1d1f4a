-- Writes a run's output into the buffer, below its code.
local anchors = require("runcode.source.anchor")
local fences = require("runcode.source.fence")
local text = require("runcode.ui.text")

local M = {}

local MAX_LINES = 1000
local RESULT = "result"
--- Tells our comments from the person's own, which must never be replaced.
local MARK = ">>"

--- For filetypes whose 'commentstring' is a block comment, or missing, in some version of Neovim.
local COMMENTS = { c = "// %s", cpp = "// %s", java = "// %s", php = "// %s", sql = "-- %s", [""] = "# %s" }

---@param result runcode.Result
---@param plan? runcode.Plan
---@return string[]
local function output(result, plan)
  local lines = vim.list_extend(text.lines(result.stdout), text.lines(result.stderr))
  vim.list_extend(lines, text.lines(text.unprinted_value(result, plan) or ""))
  lines[#lines + 1] = result.stderr == "" and result.message or nil
  if #lines > MAX_LINES then
    local rest = #lines - MAX_LINES
    lines = vim.list_slice(lines, 1, MAX_LINES)
    lines[#lines + 1] = ("… and %s"):format(text.count(rest, "more line"))
  end
  return vim.tbl_map(function(line)
    return (text.reveal(line))
  end, lines)
end

--- Defuses what would end the comment early or carry it over the next line.
---@param line string
---@param filetype string
---@param closer string
---@return string
local function harmless(line, filetype, closer)
  if closer ~= "" then
    line = line:gsub(vim.pesc(closer), closer:sub(1, 1) .. " " .. closer:sub(2))
  end
  if filetype == "ocaml" then
    line = line:gsub("%(%*", "( *"):gsub('"', "”"):gsub("({[%w_%%. ]*)|", "%1¦")
  elseif filetype == "php" then
    line = line:gsub("%?>", "? >")
  elseif filetype == "java" then
    line = line:gsub("\\u", "\\ u")
  end
  return (line:gsub("\\%s*$", "\\ ."))
end

---@param buf integer
---@param first integer
---@param last integer
---@param lines string[]
---@return integer from, integer to, string[] replacement
local function as_comments(buf, first, last, lines)
  local filetype = vim.bo[buf].filetype
  local opener, closer = (COMMENTS[filetype] or vim.bo[buf].commentstring):match("^%s*(.-)%s*%%s%s*(.-)%s*$")
  local lead = ((opener or "") == "" and "#" or opener) .. " " .. MARK
  closer = closer or ""
  local all = vim.api.nvim_buf_get_lines(buf, 0, -1, false)
  local function is_ours(row)
    local line = (all[row] or ""):gsub("^%s+", "")
    return line == lead or vim.startswith(line, lead .. " ")
  end
  -- A whole buffer or a cell ends with its own earlier output.
  while last > first and (is_ours(last) or not all[last]:find("%S")) do
    last = last - 1
  end
  local stop = last
  while is_ours(stop + 1) do
    stop = stop + 1
  end
  local indent = all[first]:match("^%s*")
  return last,
    stop,
    vim.tbl_map(function(line)
      local comment = ("%s%s %s %s"):format(indent, lead, harmless(line, filetype, closer), closer)
      return (comment:gsub(" +$", ""))
    end, lines)
end

---@param buf integer
---@param last integer
---@param lines string[]
---@return integer? from, integer to, string[] replacement
local function as_fence(buf, last, lines)
  local all = vim.api.nvim_buf_get_lines(buf, 0, -1, false)
  local found = fences.parse(all)
  local fence, index = fences.at(found, last)
  if not fence then
    return nil, 0, {}
  end
  local earlier, stop = found[index + 1], fence.close
  if earlier and earlier.language == RESULT then
    local between = table.concat(all, "", fence.close + 1, earlier.open - 1)
    stop = between:find("[^%s>]") and stop or earlier.close
  end
  local ticks = "```"
  for run in table.concat(lines, "\n"):gmatch("```+") do
    ticks = #run >= #ticks and run .. "`" or ticks
  end
  local block = vim.list_extend(vim.list_extend({ "", ticks .. RESULT }, lines), { ticks })
  if fence.last == fence.close then
    table.insert(block, 1, fence.marker)
  end
  return fence.close,
    stop,
    vim.tbl_map(function(line)
      return line == "" and fence.prefix:gsub("%s+$", "") or fence.prefix .. line
    end, block)
end

--- Ends the undo step in progress.
---@param buf integer
local function break_undo(buf)
  vim.api.nvim_buf_call(buf, function()
    vim.cmd("let &l:undolevels = &l:undolevels")
  end)
end

--- Writes the output of a run that came from a buffer, replacing what was written there before.
---@param run runcode.Run
function M.write(run)
  local anchor = run.source.anchor
  local first, last = anchors.rows(anchor)
  if not first or not last then
    error("the code is gone, so its output was not inserted", 0)
  elseif not vim.bo[anchor.buf].modifiable then
    error("the buffer is not modifiable, so the output was not inserted", 0)
  end
  local lines = output(assert(run.result, "the run has not ended"), run.plan)
  local from, to, replacement
  if fences.is_document(anchor.buf) then
    from, to, replacement = as_fence(anchor.buf, last, lines)
  end
  if not from then
    from, to, replacement = as_comments(anchor.buf, first, last, lines)
  end
  break_undo(anchor.buf)
  vim.api.nvim_buf_set_lines(anchor.buf, from, to, false, replacement)
  break_undo(anchor.buf)
  run.source.inserted = true
end

return M
