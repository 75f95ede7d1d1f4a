-- :RunCommand, and its completion.
local arguments = require("runcode.commands.arguments")
local launch = require("runcode.launch")

local M = {}

local EXPANDS = { ["expand=true"] = true, ["expand=false"] = false }

--- The buffer's 'errorformat', unless that is Neovim's default, whose formats are known anyway.
---@return string?
local function own_errorformat()
  local format = vim.bo.errorformat ~= "" and vim.bo.errorformat or vim.go.errorformat
  return format ~= vim.api.nvim_get_option_info2("errorformat", {}).default and format or nil
end

--- Runs a shell command, which may follow request fields written as `++key=value`. Without one it runs 'makeprg'.
---@param line string
---@param bang boolean
function M.run(line, bang)
  local words, expands = {}, false
  while line:find("^%+%+[%w_]+=") do
    local word
    word, line = line:match("^%+%+(%S*)%s*(.*)")
    if word:find("^expand=") then
      expands = EXPANDS[word]
      if expands == nil then
        error("expand must be true or false", 0)
      end
    else
      words[#words + 1] = word
    end
  end
  local request = arguments.parse(words, nil, { "expand" })
  if line == "" then
    line, expands = (vim.bo.makeprg ~= "" and vim.bo.makeprg or vim.go.makeprg):gsub("%$%*", ""):gsub("\\|", "|"), true
  end
  request.command = expands and require("runcode.commands.expand")(line) or line
  launch.add_defaults(request, bang)
  launch.start("command", request, { errorformat = own_errorformat() })
end

---@param lead string
---@param before string What was typed between the command's name and `lead`.
---@return string[]
function M.complete(lead, before)
  -- The `++key=value` words are not part of the shell command.
  before = before:gsub("%s%+%+%S*", "")
  if lead:find("^%+%+") and before:find("^%s*$") then
    local ok, fields = pcall(arguments.complete, lead:sub(3))
    return vim
      .iter(vim.list_extend(ok and fields or {}, { "expand=true" }))
      :map(function(field)
        return vim.startswith("++" .. field, lead) and "++" .. field or nil
      end)
      :totable()
  end
  local is_program = before:find("^%s*$") or before:find("[|;&(]%s*$")
  return arguments.complete_path(lead, is_program and "shellcmd" or "file")
end

return M
