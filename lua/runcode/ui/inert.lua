-- Turns output into lines that mean nothing to the editor, nor to the language around them.
local M = {}

--- The comments of our languages. 'commentstring' may be a block comment or missing, and a buffer need have no filetype.
local COMMENTS = {}
for form, languages in pairs({
  ["# %s"] = "awk bash elixir fish julia perl python r ruby sh tcl zsh",
  ["// %s"] = "c cpp go java javascript php rust typescript",
  ["-- %s"] = "haskell lua sql",
  ["(* %s *)"] = "ocaml",
}) do
  for language in languages:gmatch("%S+") do
    COMMENTS[language] = form
  end
end

local ALIASES = {
  automake = "make",
  cuda = "cpp",
  expect = "tcl",
  javascriptreact = "javascript",
  objc = "c",
  objcpp = "cpp",
  typescriptreact = "typescript",
}

--- Filetypes whose code is in a script element, where their own comments are none.
local PAGES = { astro = true, html = true, svelte = true, vue = true }

--- Code may be run from inside a block comment or a long string, where a line comment protects nothing. If a key
--- occurs above the output, its marks are broken up.
local C_BLOCKS = { ["/*"] = { "*/", "/*" } }
local BLOCKS = {
  c = C_BLOCKS,
  cpp = C_BLOCKS,
  elixir = { ['"""'] = { '"""', "#{" } },
  go = C_BLOCKS,
  haskell = { ["{-"] = { "-}", "{-" }, CPP = { "/*" } },
  java = { ["/*"] = { "*/" }, ['"""'] = { '"""' } },
  javascript = { ["/*"] = { "*/" }, ["<script"] = { "</", "<!--" } },
  julia = { ["#="] = { "=#", "#=" }, ['"""'] = { '"""' } },
  lua = { ["[["] = { "]]" }, ["[="] = { "=]" } },
  php = C_BLOCKS,
  python = { ['"""'] = { '"""' }, ["'''"] = { "'''" } },
  rust = C_BLOCKS,
  sql = C_BLOCKS,
}
BLOCKS.typescript = BLOCKS.javascript

--- Puts a space into each `mark`, or spells out one that is a single character.
---@param line string
---@param mark string
---@return string
local function break_up(line, mark)
  local broken = #mark > 1 and mark:sub(1, 1) .. " " .. mark:sub(2) or ("<U+%04X>"):format(mark:byte())
  -- Marks may overlap, as in `]]]`.
  for _ = 1, #mark do
    line = line:gsub(vim.pesc(mark), (broken:gsub("%%", "%%%%")))
  end
  return line
end

--- Tcl counts braces in comments too, so those without a partner get a backslash.
---@param line string
---@return string
local function balance_braces(line)
  local open, lone, escaped = {}, {}, 0
  for at, character in line:gmatch("()([\\{}])") do
    if at ~= escaped then
      if character == "\\" then
        escaped = at + 1
      elseif character == "{" then
        open[#open + 1], lone[at] = at, true
      else
        lone[open[#open] or at] = #open == 0
        open[#open] = nil
      end
    end
  end
  return (line:gsub("()([{}])", function(at, brace)
    return lone[at] and "\\" .. brace or brace
  end))
end

--- `??/` is a backslash.
---@param line string
---@return string
local function no_trigraph(line)
  return (line:gsub("%?%?/%s*$", "??/ ."))
end

--- What a language reads even inside a comment.
---@type table<string, fun(line: string): string>
local RULES = {
  c = no_trigraph,
  cpp = no_trigraph,
  java = function(line)
    return break_up(line, "\\u")
  end,
  make = function(line)
    return (line:gsub("%$", "$$"))
  end,
  ocaml = function(line)
    return (line:gsub('"', "”"):gsub("({[%w_%%.'%s\128-\255]*)|", "%1¦"))
  end,
  php = function(line)
    return break_up(line, "?>")
  end,
  tcl = balance_braces,
}

--- Puts a space before the colon of `vi:`, `ex:`, `vim:`, `Vim:` and `vim>700:`.
---@param line string
---@return string
function M.no_modeline(line)
  line = (" " .. line):gsub("(%svi):", "%1 :"):gsub("(%sex):", "%1 :"):gsub("(%s[vV]im%d*):", "%1 :")
  -- Neovim reads the version as C does, which allows blanks and a sign, or no digits at all.
  return (line:gsub("(%s[vV]im[<=>]%s*[+-]?%d+):", "%1 :"):gsub("(%s[vV]im[<=>]):", "%1 :"):sub(2))
end

--- knitr and Quarto run chunks and inline code even inside a fence.
---@param line string
---@return string
function M.no_chunk(line)
  return (line:gsub("`(r[ #])", "` %1"):gsub("(`%s*){", "%1\\{"))
end

---@param text string
---@param mark string
---@return boolean
local function is_odd(text, mark)
  return select(2, text:gsub(mark, "")) % 2 == 1
end

--- Whether PHP has been left by a closing tag that is not in a string.
---@param above string
---@return boolean
local function is_outside_php(above)
  local code = above:sub(math.max(above:match("^.*<%?php()") or 1, above:match("^.*<%?=()") or 1))
  local before = code:match("^(.*)%?>")
  before = before and before:match("^.*\n(.*)") or before
  return before ~= nil and not is_odd(before, "'") and not is_odd(before, '"')
end

---@class runcode.CommentStyle
---@field opener string
---@field closer string Empty for a line comment.
---@field indented boolean False where an indent would be part of the program's output.
---@field defuse fun(line: string): string

--- The language whose comments are in force where code in `language` was run.
---@param buf integer
---@param language? string
---@return string
local function language_around(buf, language)
  local filetype = vim.bo[buf].filetype:match("^[^.]*")
  local is_script = PAGES[filetype] and (language == "javascript" or language == "typescript")
  return (filetype == "" or is_script) and language or ALIASES[filetype] or filetype
end

--- How to write comments in a buffer, after the text `above`.
---@param buf integer
---@param language? string That of the code that was run.
---@param above string
---@return runcode.CommentStyle
function M.comment_style(buf, language, above)
  language = language_around(buf, language)
  local opener, closer = (COMMENTS[language] or vim.bo[buf].commentstring):match("^%s*(.-)%s*%%s%s*(.-)%s*$")
  opener, closer = (opener or "") == "" and "#" or opener, closer or ""
  -- Block comments may nest, and XML allows no `--` in one.
  local marks = closer == "" and {} or closer == "-->" and { "--" } or { closer, opener }
  local in_string = false
  for start, inside in vim.spairs(BLOCKS[language] or {}) do
    vim.list_extend(marks, above:find(start, 1, true) and inside or {})
    in_string = in_string or (start:find("^['\"]") ~= nil and is_odd(above, start))
  end
  local in_page = language == "php" and is_outside_php(above)
  return {
    opener = in_page and "<?php //" or opener,
    closer = in_page and "?>" or closer,
    indented = not in_page,
    defuse = function(line)
      for _, mark in ipairs(marks) do
        line = break_up(line, mark)
      end
      line = RULES[language] and RULES[language](line) or line
      -- In a string a backslash begins an escape, and Julia's `$` an expression.
      line = in_string and line:gsub(language == "julia" and "[\\$]" or "\\", "\\%0") or line
      -- In C, Tcl, make and others a last backslash would carry the comment over the next line.
      return M.no_modeline((line:gsub("\\%s*$", "\\ .")))
    end,
  }
end

return M
