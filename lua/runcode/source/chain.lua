-- Reads a chain of names such as `config.db["host"]` in a line of code, as the path to a value.
local M = {}

--- The characters of a name, and those that join names, where they are not the usual ones.
local SYNTAXES = {
  r = { name = "%w_.\128-\255", joints = "$@" },
  lua = { joints = ".:" },
  javascript = { name = "%w_$\128-\255" },
  typescript = { name = "%w_$\128-\255" },
  julia = { name = "%w_!\128-\255" },
  ruby = { name = "%w_@\128-\255" },
}
--- Only the end of a longer line is read.
local MAX_BYTES = 400

---@param language? string
---@return string name, string joint Each is a pattern for one character.
local function patterns(language)
  local syntax = SYNTAXES[language] or {}
  return "[" .. (syntax.name or "%w_\128-\255") .. "]", "[" .. (syntax.joints or ".") .. "]"
end

--- The path of the chain that `text` ends in, or nil if that begins with something else, such as a call.
---@param text string
---@param language? string
---@return string[]?
local function path_ending(text, language)
  local name, joint = patterns(language)
  local path = {}
  while true do
    local before, key = text:match("^(.*[^%[])%[%[?[\"']([^\"']*)[\"']%]?%]$")
    if not before then
      before, key = text:match("^(.*[^%[])%[%[?(%d+)%]?%]$")
    end
    if not before then
      before, key = text:match("^(.-)(" .. name .. "+)$")
      if not before or key:find("^%d") then
        return nil
      elseif not before:find(joint .. "$") then
        return { key, unpack(path) }
      end
      before = before:sub(1, -2)
    end
    table.insert(path, 1, key)
    text = before
  end
end

--- The path of the name at a column, from 0.
---@param line string
---@param column integer
---@param language? string
---@return string[]?
function M.at(line, column, language)
  local rest = line:match("^" .. patterns(language) .. "+", column + 1)
  return rest and path_ending(line:sub(math.max(1, column - MAX_BYTES), column) .. rest, language)
end

--- What is being typed at the end of some text.
---@class runcode.Typing
---@field path string[] The value whose member or key it is. Empty for a variable.
---@field prefix string What there is of it so far.
---@field is_key boolean It is inside a bracket and a quote.

---@param text string
---@param language? string
---@return runcode.Typing?
function M.typing(text, language)
  text = text:sub(-MAX_BYTES)
  local name, joint = patterns(language)
  local owner, prefix = text:match("^(.*[^%[])%[%[?[\"']([^\"']*)$")
  local path = owner and path_ending(owner, language)
  if path then
    return { path = path, prefix = prefix, is_key = true }
  end
  owner, prefix = text:match("^(.-)(" .. name .. "*)$")
  path = not owner:find(joint .. "$") and {} or path_ending(owner:sub(1, -2), language)
  return path and { path = path, prefix = prefix, is_key = false }
end

--- Whether a name can follow a dot as it is.
---@param text string
---@param language? string
---@return boolean
function M.is_name(text, language)
  return text:find("^" .. patterns(language) .. "+[?!]?$") ~= nil and not text:find("^%d")
end

return M
