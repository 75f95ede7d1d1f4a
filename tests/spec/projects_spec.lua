-- Small projects with their right results, through the command as a person types it.
local editor = require("support.editor")
local t = require("support")

local TOOLCHAINS = { c = "cc", go = "go", hs = "runghc", js = "node", mjs = "node", py = "python3", rs = "cargo" }
TOOLCHAINS.md, TOOLCHAINS.qmd = "python3", "python3"
TOOLCHAINS.ts, TOOLCHAINS.sh, TOOLCHAINS.lua = "typescript", "bash", vim.v.progpath

local DIAGNOSTIC_LINES = "vim.tbl_map(function(found) return found.lnum + 1 end, vim.diagnostic.get(vim.fn.bufnr(...)))"

local function check(name, expected, result, child, case)
  local note, stream = name .. " in " .. vim.inspect(result), name:match("^(.*)_contains$")
  if stream then
    t.contains(result[stream], expected, note)
  elseif name == "max_ms" then
    t.ok(result.duration_ms <= expected, note)
  elseif name == "diagnostic_line" then
    t.contains(child:lua(DIAGNOSTIC_LINES, case.open), expected, note)
  elseif name == "absent" then
    t.eq(vim.uv.fs_stat(child.cwd .. "/" .. expected), nil, note)
  elseif name == "missing" then
    local names = vim.tbl_map(function(missing)
      return missing.name
    end, result.missing or {})
    t.eq(names, expected, note)
  else
    t.eq(result[name], expected, note)
  end
end

for line in (t.read(t.root .. "/tests/projects.jsonl") .. t.read(t.root .. "/tests/notebooks.jsonl")):gmatch("[^\n]+") do
  local case = vim.json.decode(line)
  t.test(case.name, function()
    t.need(TOOLCHAINS[case.open:match("%.(%w+)$")])
    local env = case.name:find("^pytest") and editor.with_pytest() or nil
    if (case.args or ""):find("kernel=") then
      require("support.sessions").use_kernels()
    end
    local child = t.child({ cwd = t.project(case.files), args = { case.open }, env = env })
    local range = case.lines and table.concat(case.lines, ",") or ""
    local result = editor.run(child, ("%dG:%sRunCode! %s<CR>"):format(case.cursor or 1, range, case.args or ""))
    for name, expected in pairs(case.expect) do
      check(name, expected, result, child, case)
    end
    editor.calm(child)
  end)
end
