-- Finds the fenced code blocks of a Markdown or Quarto document.
local native = require("runcode.native")

local M = {}

local DOCUMENTS = { markdown = true, quarto = true, rmd = true, pandoc = true, mdx = true }

---@class runcode.Fence
---@field open integer The row of the opening marker, from 1.
---@field close integer The row of the closing marker, or the block's last row if it has none.
---@field last integer The last row of its code.
---@field marker string
---@field prefix string What a quote or a list puts before each line.
---@field language? string
---@field evaluates boolean Nothing says `eval: false` of it.
---@field is_only_shown boolean Other fences have their language in braces, and it has not.

---@param buf integer
---@return boolean
function M.is_document(buf)
  return vim.iter(vim.gsplit(vim.bo[buf].filetype, ".", { plain = true })):any(function(name)
    return DOCUMENTS[name]
  end)
end

--- Whether Quarto or knitr renders the buffer.
---@param buf integer
---@return boolean
function M.is_knitted(buf)
  return vim.list_contains({ "quarto", "rmd" }, vim.bo[buf].filetype)
end

---@param lines string[]
---@return runcode.Fence[]
function M.parse(lines)
  return native.get().fences(table.concat(lines, "\n"))
end

--- The fence that a row belongs to, markers included, and its index.
---@param fences runcode.Fence[]
---@param row integer
---@return runcode.Fence?, integer
function M.at(fences, row)
  for index, fence in ipairs(fences) do
    if row >= fence.open and row <= fence.close then
      return fence, index
    end
  end
  return nil, 0
end

--- A fence's code, line for line: without the prefix, and of a transcript only the commands.
---@param lines string[]
---@param fence runcode.Fence
---@return string[]
local function code_of(lines, fence)
  local engine, text = native.get(), table.concat(lines, "\n", fence.open, fence.last)
  if not engine.is_text(text) then
    -- The engine would replace a bad byte. A NUL gets through, and is refused if its line is run.
    text = text:gsub("[^\n]+", function(line)
      return not engine.is_text(line) and line:gsub("[\128-\255]", "\0") or nil
    end)
  end
  return vim.split(engine.fence_code(text, fence.language) or "", "\n", { plain = true })
end

--- The document with all but the code of `fences` blanked, so that each line keeps its number.
---@param lines string[]
---@param fences runcode.Fence[]
---@return string[]
function M.only(lines, fences)
  local code = {}
  for row = 1, #lines do
    code[row] = ""
  end
  for _, fence in ipairs(fences) do
    local own, has_cell_magic = code_of(lines, fence), false
    for row = fence.open + 1, fence.last do
      code[row] = own[row - fence.open] or ""
      has_cell_magic = has_cell_magic or code[row]:find("^%%%%%a") ~= nil
    end
    -- A cell magic such as `%%bash` takes all up to the next cell.
    if
      has_cell_magic
      and fence.close > fence.last
      and (native.get().language(fence.language or "") or {}).name == "python"
    then
      code[fence.close] = "# %%"
    end
  end
  return code
end

return M
