-- Whether a program that a test needs is there and works. A version manager's shim may be on PATH and not run.
local M = {}

-- A command that must succeed, and the oldest version that the manual allows.
local CHECKS = {
  bwrap = { { "bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true" } },
  go = { { "go", "version" }, "1.18" },
  java = { { "java", "--version" } },
  javac = { { "javac", "--version" } },
  node = { { "node", "--version" }, "18.19" },
  python3 = { { "python3", "--version" }, "3.8" },
  typescript = { { "node", "--version" }, "22.18" },
}

-- By PATH and name, since tests change PATH.
local answers = {}

local function ask(command)
  local key = vim.env.PATH .. "\n" .. command[1]
  answers[key] = answers[key] or vim.system(command):wait()
  return answers[key]
end

-- What is wrong, if anything, and whether that is only its version.
function M.problem(name)
  local command, oldest = unpack(CHECKS[name] or {})
  local program = command and command[1] or name
  if vim.fn.executable(program) == 0 then
    return program .. " is not installed"
  end
  local answer = command and ask(command)
  if answer and answer.code ~= 0 then
    return ("%s does not work here: %s"):format(program, answer.stderr:match("[^\n]*"))
  end
  local found = oldest and answer.stdout:match("%d+%.%d+")
  if found and vim.version.lt(found .. ".0", oldest .. ".0") then
    return ("%s %s or newer is needed, and this is %s"):format(program, oldest, found), true
  end
end

return M
