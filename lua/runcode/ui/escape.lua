-- Escapes output that is to be inserted into a buffer, so that neither the editor nor the code around it acts on it.
local M = {}

--- The comments of our languages. 'commentstring' may be a block comment or missing, as may the filetype.
local COMMENTS = {}
for form, languages in pairs({
  ["# %s"] = "awk bash elixir fish julia nim nushell perl powershell python r ruby sh tcl zsh",
  ["// %s"] = "c cpp csharp d dart go java javascript kotlin php rust scala typescript zig",
  ["-- %s"] = "haskell lua sql",
  ["(* %s *)"] = "ocaml",
  ["; %s"] = "clojure lisp racket scheme",
  ["% %s"] = "erlang",
  ["! %s"] = "fortran",
  ['" %s'] = "vim",
}) do
  for language in languages:gmatch("%S+") do
    COMMENTS[language] = form
  end
end

local ALIASES = {
  automake = "make",
  cs = "csharp",
  cuda = "cpp",
  expect = "tcl",
  javascriptreact = "javascript",
  nu = "nushell",
  objc = "c",
  objcpp = "cpp",
  ps1 = "powershell",
  typescriptreact = "typescript",
}

--- Filetypes whose code is in a script element, where an HTML comment is not a comment.
local HTML_FILETYPES = { astro = true, html = true, svelte = true, vue = true }

--- Code may be run from inside a block comment or a long string, where a line comment protects nothing. For each
--- language this maps what opens such a block to the marks that could end or nest it. If the opener occurs above the
--- output, those marks are broken up.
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
BLOCKS.d = { ["/*"] = { "*/" }, ["/+"] = { "+/", "/+" } }
BLOCKS.nim = { ["#["] = { "]#", "#[" }, ['"""'] = { '"""' } }
BLOCKS.powershell = { ["<#"] = { "#>" } }
for _, language in ipairs({ "csharp", "dart", "kotlin", "scala" }) do
  BLOCKS[language] = { ["/*"] = { "*/", "/*" }, ['"""'] = { '"""' } }
end
for _, language in ipairs({ "lisp", "racket", "scheme" }) do
  BLOCKS[language] = { ["#|"] = { "|#", "#|" } }
end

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
  local open, unpaired, escaped = {}, {}, 0
  for at, character in line:gmatch("()([\\{}])") do
    if at ~= escaped then
      if character == "\\" then
        escaped = at + 1
      elseif character == "{" then
        open[#open + 1] = at
        unpaired[at] = true
      elseif #open > 0 then
        unpaired[table.remove(open)] = nil
      else
        unpaired[at] = true
      end
    end
  end
  return (line:gsub("()([{}])", function(at, brace)
    return unpaired[at] and "\\" .. brace or brace
  end))
end

--- In C, `??/` at the end of a line is a backslash, which would carry the comment over the next line.
---@param line string
---@return string
local function escape_trigraph(line)
  return (line:gsub("%?%?/%s*$", "??/ ."))
end

--- Escapes what a language reads even inside a comment.
---@type table<string, fun(line: string): string>
local RULES = {
  c = escape_trigraph,
  cpp = escape_trigraph,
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

--- Disables modelines by putting a space before the colon of `vi:`, `ex:`, `vim:`, `Vim:` and `vim>700:`.
---@param line string
---@return string
function M.modelines(line)
  line = (" " .. line):gsub("(%svi):", "%1 :"):gsub("(%sex):", "%1 :"):gsub("(%s[vV]im%d*):", "%1 :")
  -- Neovim reads the version as C does, which allows blanks and a sign, or no digits at all.
  return (line:gsub("(%s[vV]im[<=>]%s*[+-]?%d+):", "%1 :"):gsub("(%s[vV]im[<=>]):", "%1 :"):sub(2))
end

--- Disables chunks and inline code, which knitr and Quarto run even inside a fence.
---@param line string
---@return string
function M.knitr_code(line)
  return (line:gsub("`(r[ #])", "` %1"):gsub("(`%s*){", "%1\\{"))
end

---@param text string
---@param mark string
---@return boolean
local function has_odd_count(text, mark)
  return select(2, text:gsub(mark, "")) % 2 == 1
end

--- Whether PHP has been left by a closing tag that is not in a string.
---@param above string
---@return boolean
local function is_outside_php(above)
  local after_last_opening_tag = math.max(above:match("^.*<%?php()") or 1, above:match("^.*<%?=()") or 1)
  local before_closing_tag = above:sub(after_last_opening_tag):match("^(.*)%?>")
  if not before_closing_tag then
    return false
  end
  local same_line = before_closing_tag:match("^.*\n(.*)") or before_closing_tag
  return not has_odd_count(same_line, "'") and not has_odd_count(same_line, '"')
end

---@class runcode.CommentStyle
---@field opener string
---@field closer string Empty for a line comment.
---@field indented boolean False where an indent would be part of the program's output.
---@field escape fun(line: string): string

--- The language whose comments are in force where code in `language` was run.
---@param buf integer
---@param language? string
---@return string
local function language_around(buf, language)
  local filetype = vim.bo[buf].filetype:match("^[^.]*")
  local is_script = HTML_FILETYPES[filetype] and (language == "javascript" or language == "typescript")
  if language and (filetype == "" or is_script) then
    return language
  end
  return ALIASES[filetype] or filetype
end

---@param buf integer
---@param language string
---@return string opener, string closer
local function comment_marks(buf, language)
  local form = COMMENTS[language] or vim.bo[buf].commentstring
  local opener, closer = form:match("^%s*(.-)%s*%%s%s*(.-)%s*$")
  if not opener or opener == "" then
    opener = "#"
  end
  return opener, closer or ""
end

--- How to write comments in a buffer, after the text `above`.
---@param buf integer
---@param language? string That of the code that was run.
---@param above string
---@return runcode.CommentStyle
function M.comment_style(buf, language, above)
  language = language_around(buf, language)
  local opener, closer = comment_marks(buf, language)
  -- Block comments may nest, and XML allows no `--` in one.
  local marks = {}
  if closer == "-->" then
    marks = { "--" }
  elseif closer ~= "" then
    marks = { closer, opener }
  end
  local in_string = false
  for block_opener, block_marks in vim.spairs(BLOCKS[language] or {}) do
    if above:find(block_opener, 1, true) then
      vim.list_extend(marks, block_marks)
    end
    local opens_string = block_opener:find("^['\"]") ~= nil
    in_string = in_string or (opens_string and has_odd_count(above, block_opener))
  end
  local in_html = language == "php" and is_outside_php(above)
  return {
    opener = in_html and "<?php //" or opener,
    closer = in_html and "?>" or closer,
    indented = not in_html,
    escape = function(line)
      for _, mark in ipairs(marks) do
        line = break_up(line, mark)
      end
      if RULES[language] then
        line = RULES[language](line)
      end
      if in_string then
        -- In a string a backslash begins an escape, and Julia's `$` an expression.
        line = line:gsub(language == "julia" and "[\\$]" or "\\", "\\%0")
      end
      -- In C, Tcl, make and others a last backslash would carry the comment over the next line.
      return M.modelines((line:gsub("\\%s*$", "\\ .")))
    end,
  }
end

return M
