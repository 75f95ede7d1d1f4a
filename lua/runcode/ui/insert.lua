-- Writes a run's output into the buffer, below its code.
local anchors = require("runcode.source.anchor")
local escape = require("runcode.ui.escape")
local fences = require("runcode.source.fence")
local text = require("runcode.ui.text")

local M = {}

local MAX_LINES = 1000
--- The language that marks a fence as our output.
local RESULT_LANGUAGE = "result"
--- Tells our comments from the person's own, which must never be replaced.
local MARK = ">>"

---@param result runcode.Result
---@return string[]
local function output(result)
  local lines = vim.list_extend(text.lines(result.stdout), text.lines(result.stderr))
  vim.list_extend(lines, text.lines(not result.value_is_printed and result.value or ""))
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

--- Whether a line is output that we wrote as a comment.
---@param line? string
---@param style runcode.CommentStyle
---@return boolean
local function is_ours(line, style)
  local lead = style.opener .. " " .. MARK
  line = (line or ""):match("^%s*(.*)")
  return line == lead or vim.startswith(line, lead .. " ")
end

---@param buf integer
---@param first integer
---@param last integer
---@param lines string[]
---@param language? string
---@return integer from, integer to, string[] replacement
local function as_comments(buf, first, last, lines, language)
  local all = vim.api.nvim_buf_get_lines(buf, 0, -1, false)
  local style = escape.comment_style(buf, language, table.concat(all, "\n", 1, last))
  -- The rows of a whole buffer or a cell include the output of an earlier run, which is not part of the code.
  while last > first and (is_ours(all[last], style) or not all[last]:find("%S")) do
    last = last - 1
  end
  -- A comment must not part a line from its continuation.
  while all[last]:sub(-1) == "\\" and all[last + 1] and not is_ours(all[last + 1], style) do
    last = last + 1
  end
  local stop = last
  while is_ours(all[stop + 1], style) do
    stop = stop + 1
  end
  -- Marks in the earlier output must not affect the style, so it is worked out again from the code alone.
  style = escape.comment_style(buf, language, table.concat(all, "\n", 1, last))
  local indent = style.indented and all[first]:match("^%s*") or ""
  return last,
    stop,
    vim.tbl_map(function(line)
      local comment = ("%s%s %s %s %s"):format(indent, style.opener, MARK, style.escape(line), style.closer)
      -- Trims trailing spaces. The pattern is anchored, as ` +$` takes quadratic time on a long run of them.
      return comment:match("^.*[^ ]")
    end, lines)
end

--- Whether the fence at `index` surely ends at a closing line of its own. One that has lost that line runs to the end
--- of the document, or takes a later fence's marker for it, which puts the fences after it out of step.
---@param all string[]
---@param found runcode.Fence[]
---@param index integer
---@return boolean
local function is_closed(all, found, index)
  repeat
    local fence = found[index]
    local lacks_closing_line = fence.last == fence.close
    if lacks_closing_line or table.concat(all, "\n", fence.open + 1, fence.last):find(fence.marker, 1, true) then
      return false
    end
    index = index + 1
  until not found[index] or found[index].language
  return true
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
  if earlier and earlier.language == RESULT_LANGUAGE and is_closed(all, found, index + 1) then
    local between = table.concat(all, "", fence.close + 1, earlier.open - 1)
    local is_adjacent = not between:find("[^%s>]")
    if is_adjacent then
      stop = earlier.close
    end
  end
  lines = vim.tbl_map(escape.modelines, lines)
  if fences.is_knitted(buf) then
    lines = vim.tbl_map(escape.knitr_code, lines)
  end
  -- The marker must be longer than any run of backticks in the output.
  local ticks = "```"
  for run in table.concat(lines, "\n"):gmatch("```+") do
    ticks = #run >= #ticks and run .. "`" or ticks
  end
  local block = vim.list_extend(vim.list_extend({ "", ticks .. RESULT_LANGUAGE }, lines), { ticks })
  if fence.last == fence.close then
    -- The code's fence has no closing line, so it gets one.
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
  local lines = output(assert(run.result, "the run has not ended"))
  local from, to, replacement
  if fences.is_document(anchor.buf) then
    from, to, replacement = as_fence(anchor.buf, last, lines)
  end
  if not from then
    from, to, replacement = as_comments(anchor.buf, first, last, lines, run.plan and run.plan.language)
  end
  break_undo(anchor.buf)
  vim.api.nvim_buf_set_lines(anchor.buf, from, to, false, replacement)
  break_undo(anchor.buf)
  run.source.inserted = true
end

return M
