local tools = require("tools")

--- For each language: its bare command, a file's name, a small program, and a hot loop.
---@type table<string, [string[], string, string, string?]>
local LANGUAGES = {
  python = {
    { "python3" },
    "a.py",
    "def mean(xs):\n    total = 0\n    for x in xs:\n        total += x\n    return total / len(xs)\n\nprint(mean([3, 1, 4]))\n",
    "def f(n):\n    total = 0\n    for i in range(n):\n        total += i % 7\n    return total\nf(10_000_000)",
  },
  javascript = {
    { "node" },
    "a.js",
    "function mean(xs) {\n  let total = 0\n  for (const x of xs) {\n    total += x\n  }\n  return total / xs.length\n}\n"
      .. "console.log(mean([3, 1, 4]))\n",
    "function f(n) {\n  let total = 0\n  for (let i = 0; i < n; i++) {\n    total += i % 7\n  }\n  return total\n}\nf(3e8)",
  },
  lua = {
    { vim.v.progpath, "--clean", "-l" },
    "a.lua",
    "local function mean(xs)\n  local total = 0\n  for _, x in ipairs(xs) do\n    total = total + x\n  end\n"
      .. "  return total / #xs\nend\nprint(mean({ 3, 1, 4 }))\n",
    "local function f(n)\n  local total = 0\n  for i = 1, n do\n    total = total + i % 7\n  end\n  return total\nend\nf(1e8)",
  },
}
LANGUAGES.typescript = { { "node" }, "a.ts", (LANGUAGES.javascript[3]:gsub("%(xs%)", "(xs: number[])")) }

---@param language string
---@param code string
---@param session? string
---@return string[]
local function hot_loop(language, code, session)
  local function run(trace)
    return tools.ours({ code = code, language = language, session = session, trace = trace })
  end
  local totals = tools.interleave(3, { run(true), run(false) })
  return tools.row(
    ("A traced hot loop: %s%s"):format(language, session and ", in a session" or ""),
    totals[1],
    totals[2],
    "untraced"
  )
end

--- From the end of a pause in typing until the values are drawn.
---@param language string
---@param command string[]
---@param file string
---@return string[]
local function watched(language, command, file)
  local trace = require("runcode.ui.trace")
  local show, due, shown = trace.show, nil, nil
  local piece = require("runcode.source").piece_if_any
  rawset(require("runcode.source"), "piece_if_any", function(...)
    due = tools.now()
    return piece(...)
  end)
  rawset(trace, "show", function(run, problem)
    show(run, problem)
    shown = assert(run.result.status == "ok" and run.result.trace and tools.now(), run.result.stderr)
  end)
  vim.cmd.edit(file)
  local ours, bare = {}, {}
  for round = 0, 15 do
    shown = nil
    vim.api.nvim_feedkeys(round == 0 and ":RunCode! watch\r" or "Go\27", "tx", false)
    assert(vim.wait(10000, function()
      return shown ~= nil
    end, 1))
    ours[round] = shown - due
    -- The person's next edit takes at least this long, in which the next interpreter starts.
    vim.wait(300)
    bare[round] = tools.time(tools.system(vim.list_extend(vim.list_slice(command), { file })))
  end
  vim.cmd("bwipeout!")
  rawset(trace, "show", show)
  rawset(require("runcode.source"), "piece_if_any", piece)
  local also = ("the first takes %s"):format(tools.show(ours[0]))
  return tools.row(
    "Watching, pause to values: " .. language,
    tools.median(ours),
    tools.median(bare),
    "the bare interpreter",
    also
  )
end

--- The longest that the editor is busy while a long buffer is typed in and traced again.
---@return string[]
local function typing()
  vim.fn.writefile(vim.fn["repeat"]({ "x = [1, 2, 3]" }, 5000), "long.py")
  vim.cmd.edit("long.py")
  local function type_and_wait(keys)
    vim.api.nvim_feedkeys(keys, "tx", false)
    vim.wait(4000)
  end
  type_and_wait(":RunCode! watch timeout_ms=30000\r")
  local stall, _, busy = tools.watch(function()
    type_and_wait("Goy = x\27")
  end)
  local marks = vim.api.nvim_buf_get_extmarks(0, vim.api.nvim_create_namespace("runcode.trace"), 0, -1, {})
  assert(#marks == 5001, "the values did not come")
  vim.cmd("bwipeout!")
  return { "The longest stall, watching 5,000 lines", tools.show(stall), "", "", "longest work " .. tools.show(busy) }
end

---@return string[][]
return function()
  local rows, folder = {}, vim.fn.tempname()
  vim.fn.mkdir(folder)
  vim.fn.chdir(folder)
  for language, case in vim.spairs(LANGUAGES) do
    local command, file, program, loop = case[1], case[2], case[3], case[4]
    vim.fn.writefile(vim.split(program, "\n"), file)
    rows[#rows + 1] = watched(language, command, file)
    if loop then
      vim.list_extend(rows, { hot_loop(language, loop), hot_loop(language, loop, "bench") })
    end
  end
  return vim.list_extend(rows, { typing() })
end
