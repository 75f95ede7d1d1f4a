-- Expands `%` and its kin in a shell command, so that each name stays one word of text.

local NAMES = { "<cfile>", "<cword>", "<cWORD>" }

--- The name that starts at `at`, with its modifiers, as |expand()| takes it. Also where it ends.
---@param line string
---@param at integer
---@return string?, integer
local function name_at(line, at)
  local name = line:match("^%%", at)
    or vim.iter(NAMES):find(function(known)
      return line:sub(at, at + #known - 1) == known
    end)
  -- Anywhere else a `#` is the shell's.
  local starts_word = at == 1 or line:find("^[%s=]", at - 1)
  name = name or starts_word and line:match("^#%d*", at) or nil
  if not name then
    return nil, at
  end
  at = at + #name
  while line:find("^:[phtreS~.]", at) do
    -- Each name is quoted anyway, as `:S` would do.
    name, at = name .. line:sub(at, at + 1):gsub(":S", ""), at + 2
  end
  if name == "%" and line:find("^<", at) then
    return "%:r", at + 1
  end
  return name, at
end

--- Text as a word for the shell, or as a part of one between double quotes.
---@param value string
---@param context? string What the innermost open quote or bracket is.
---@return string
local function quoted(value, context)
  if not value:find("[^%w_./+@\128-\255-]") then
    return value
  end
  local shell = vim.fs.basename(vim.env.SHELL or "sh")
  local has_own_quoting = vim.fn.has("win32") == 1 or shell:find("^nu") or shell:find("^pwsh") or shell:find("csh$")
  if context == "unsafe" or has_own_quoting and (context == '"' or value:find("['\"%%!\n]")) then
    error(("write the name out, as it can't be quoted there: %s"):format(value), 0)
  elseif vim.fn.has("win32") == 1 then
    return '"' .. value .. '"'
  end
  -- fish reads a backslash even between single quotes.
  local word = "'" .. (has_own_quoting and value or value:gsub("['\\]", "'\\%0'")) .. "'"
  return context == '"' and '"' .. word .. '"' or word
end

---@param name string
---@return string
local function value_of(name)
  local value = vim.fn.expand(name, true) --[[@as string]]
  if value == "" then
    error(("%s is empty here: write \\%s for the character itself"):format(name, name:sub(1, 1)), 0)
  end
  -- A program would take it for an option.
  return not name:find("^<c[wW]") and value:find("^[-+]") and "./" .. value or value
end

--- What may be open in a line: how it ends, and what is inside. In an "unsafe" one no quoting protects a name.
local OPENERS = {
  { "$((", "))", "unsafe" },
  { "${", "}", "unsafe" },
  { "`", "`", "unsafe" },
  { "$(", ")", "(" },
  { '"', '"', '"' },
}

--- Single quotes keep their text, as for the shell's own expansions.
---@param line string
---@return string
return function(line)
  local parts, at, open = {}, 1, {}
  while at <= #line do
    local closer, context = unpack(open[#open] or {})
    local name, after = name_at(line, at)
    local opener = vim.iter(OPENERS):find(function(known)
      return line:sub(at, at + #known[1] - 1) == known[1]
    end) or context ~= '"' and line:find("^%(", at) and { "(", ")", "(" }
    local taken = line:match("^\\.", at) or context ~= '"' and line:match("^'[^']*'?", at) or line:sub(at, at)
    local part = taken:match("^\\([%%#])$")
    if name then
      taken, part = line:sub(at, after - 1), quoted(value_of(name), context)
    elseif closer and line:sub(at, at + #closer - 1) == closer then
      taken, open[#open] = closer, nil
    elseif opener then
      taken, open[#open + 1] = opener[1], { opener[2], context == "unsafe" and context or opener[3] }
    end
    parts[#parts + 1], at = part or taken, at + #taken
  end
  return table.concat(parts)
end
