-- Finds the fenced code blocks of a Markdown or Quarto document.
local M = {}

local DOCUMENTS = { markdown = true, quarto = true, rmd = true, pandoc = true, mdx = true }

---@class runcode.Fence
---@field open integer The row of the opening marker, from 1.
---@field close integer The row of the closing marker, or the block's last row if it has none.
---@field last integer The last row of its code.
---@field marker string
---@field prefix string What a quote or a list puts before each line.
---@field language? string

---@param buf integer
---@return boolean
function M.is_document(buf)
  return vim.iter(vim.gsplit(vim.bo[buf].filetype, ".", { plain = true })):any(function(name)
    return DOCUMENTS[name]
  end)
end

--- The language in `python`, `rust,ignore`, `{r label, echo=FALSE}`, `{#id .python}` or `{code-cell} python`.
---@param info string
---@return string?
local function language_of(info)
  local name = info:match("^%s*{code[%a-]*}%s+([%w_+#-]+)")
    or info:match("^%s*{*%s*%.?(%w[%w_+#-]*)")
    or info:match("%s%.(%w[%w_+#-]*)")
  return name and name:lower()
end

---@param line string
---@param row integer
---@return runcode.Fence?
local function opening(line, row)
  local prefix, marker, info = line:match("^([%s>%d.)*+-]*)(```+)([^`]*)$")
  if not prefix then
    prefix, marker, info = line:match("^([%s>%d.)*+-]*)(~~~+)(.*)$")
  end
  if not prefix or prefix:find("[^%s>]$") then
    return nil
  end
  return {
    open = row,
    close = row,
    last = row,
    marker = marker,
    prefix = prefix:gsub("[^%s>]", " "),
    language = language_of(info),
  }
end

--- A line of the block without the prefix, or nil if the quote that holds the block has ended.
---@param fence runcode.Fence
---@param line string
---@return string?
function M.strip(fence, line)
  local quotes, indent = fence.prefix:match("^(.-)(%s*)$")
  local at = 1
  for _ in quotes:gmatch(">") do
    at = line:match("^%s*>()", at)
    if not at then
      return nil
    end
  end
  return line:sub(at + math.min(#indent, #line:match("^%s*", at)))
end

---@param lines string[]
---@return runcode.Fence[]
function M.parse(lines)
  local fences, fence = {}, nil
  for row, line in ipairs(lines) do
    local inner = fence and M.strip(fence, line)
    if fence and inner then
      fence.close = row
      if inner:find("^ ? ? ?" .. fence.marker .. "+%s*$") then
        fence = nil
      else
        fence.last = row
      end
    else
      fence = opening(line, row)
      fences[#fences + 1] = fence
    end
  end
  return fences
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
    for row = fence.open + 1, fence.last do
      code[row] = M.strip(fence, lines[row])
    end
  end
  return code
end

return M
