-- The order of the layers in lua/, and the check that holds the code to it.
local editor = require("support.editor")
local imports = require("support.imports")
local t = require("support")

-- Lowest first. A file imports only from its own layer and from those before it, and no imports form a circle. To reach
-- a later layer, publish an event or take a callback, and connect the two in runcode/wiring.lua.
local LAYERS = {
  -- Data, options and the debug log.
  { "runcode/types.lua", "runcode/request_types.lua", "runcode/option_types.lua" },
  { "runcode/duration.lua", "runcode/suggestion.lua", "runcode/schema.lua" },
  { "runcode/config.lua" },
  { "runcode/log.lua" },
  -- The transport: the library, its messages, and the CLI's calls. None of it draws anything.
  { "runcode/install/" },
  { "runcode/native.lua" },
  { "runcode/runs/" },
  { "runcode/cli/" },
  -- Formatting text, and choosing code in a buffer.
  { "runcode/ui/characters.lua", "runcode/ui/pace.lua", "runcode/ui/text.lua" },
  { "runcode/source/" },
  -- What the person sees.
  { "runcode/ui/" },
  { "runcode/ui/display/" },
  { "runcode/ui/prompt/" },
  { "runcode/ui/inspect/" },
  -- What is done for the person.
  {
    "runcode/reload.lua",
    "runcode/agent_runs.lua",
    "runcode/destination.lua",
    "runcode/here.lua",
    "runcode/watch.lua",
    "runcode/completion/",
  },
  { "runcode/undo/" },
  { "runcode/launch.lua" },
  { "runcode/history.lua", "runcode/rerun.lua" },
  -- Subscribes all of those to the runs.
  { "runcode/wiring.lua" },
  -- The entry points.
  { "runcode/commands/" },
  { "runcode/tools/" },
  { "runcode/setup.lua" },
  { "runcode/init.lua", "runcode/remote.lua", "runcode/health.lua", "codecompanion/" },
}

t.test("no import goes against the order of the layers, and none forms a circle", function()
  t.eq(imports.problems(imports.read(t.root .. "/lua"), LAYERS), {})
end)

t.test("every path in the order exists", function()
  for path in vim.iter(LAYERS):flatten() do
    t.ok(vim.uv.fs_stat(t.root .. "/lua/" .. path), path)
  end
end)

t.test("the check notices if runs import the UI", function()
  local sources = imports.read(t.root .. "/lua")
  sources["runcode/runs/run.lua"] = sources["runcode/runs/run.lua"] .. "require('runcode.ui.prompt')"
  local problems = imports.problems(sources, LAYERS)
  t.contains(problems, "runcode/runs/run.lua imports runcode/ui/prompt/init.lua from a higher layer")
  t.contains(table.concat(problems, "\n"), "circle: ")
end)

local MADE_UP = { { "runcode/low/" }, { "runcode/high/" } }

local function problems_of_low(source)
  return imports.problems({ ["runcode/low/a.lua"] = source, ["runcode/high/init.lua"] = "" }, MADE_UP)
end

t.test("the check finds an import however it is written", function()
  for _, source in ipairs({
    'local high = require("runcode.high")',
    "local function later()\n  return require 'runcode.high'\nend",
    'require(\n  "runcode/high"\n)',
    "require([[runcode.high.init]])",
    'pcall(require, "runcode.high")',
    'local high = package.loaded["runcode.high"]',
    [[vim.o.statusline = "%{v:lua.require'runcode.high'.line()}"]],
    [[vim.keymap.set("n", "x", "<Cmd>lua require(\"runcode.high\").go()<CR>")]],
  }) do
    t.eq(problems_of_low(source), { "runcode/low/a.lua imports runcode/high/init.lua from a higher layer" }, source)
  end
  t.eq(problems_of_low('-- require("runcode.high")\nlocal required = require("image")'), {})
end)

t.test("the check refuses an import that it can't follow", function()
  for _, source in ipairs({
    "require(name)",
    'require("runcode." .. name)',
    "local load = require\nload(name)",
    "local loaded = package.loaded\nreturn loaded[name]",
    "dofile(path)",
  }) do
    t.eq(problems_of_low(source), { "runcode/low/a.lua loads a module without naming it in a literal" }, source)
  end
  t.eq(problems_of_low('require("runcode.gone")'), { "runcode/low/a.lua imports runcode.gone, which does not exist" })
  t.eq(imports.problems({ ["runcode/new.lua"] = "" }, MADE_UP), { "runcode/new.lua is in no layer" })
end)

t.test("the check finds a circle within one layer", function()
  local sources = {
    ["runcode/low/a.lua"] = 'require("runcode.low.b")',
    ["runcode/low/b.lua"] = 'require("runcode.low.c")',
    ["runcode/low/c.lua"] = 'return function() require("runcode.low.a") end',
  }
  t.eq(
    imports.problems(sources, MADE_UP),
    { "circle: runcode/low/a.lua -> runcode/low/b.lua -> runcode/low/c.lua -> runcode/low/a.lua" }
  )
end)

t.test("a run without a display loads no window code", function()
  local child = t.child()
  child:lua([[require("runcode").execute_command({ command = "true", confirm = false }):wait()]])
  for _, name in ipairs({ "ui.windows", "ui.message", "ui.prompt", "ui.display.split", "undo", "launch", "commands" }) do
    t.eq(child:lua("package.loaded[...] ~= nil", "runcode." .. name), false, name)
  end
end)

local COMMAND = "echo $((6 * 7))"

local function with_lua(code)
  return function(child)
    child:lua("local _ = " .. code, COMMAND)
  end
end

for name, start in
  vim.spairs({
    ["the Lua API"] = with_lua([[require("runcode").execute_command({ command = ..., display = "scratch" })]]),
    ["a tool call"] = with_lua([[require("runcode.tools").call("executeCommand", { command = ... })]]),
    ["a command"] = with_lua([[require("runcode.commands").run_command({ args = ..., bang = false })]]),
    ["the CLI"] = function(child)
      require("support.cli").start({ "exec", "--editor", child.address, COMMAND }, { cwd = child.cwd })
    end,
  })
do
  t.test(name .. " gets the prompt and the display, even without plugin/", function()
    local child = t.child({ plugin = false })
    child:lua("vim.opt.runtimepath:prepend(...)", t.root)
    start(child)
    editor.ready(child)
    child:type("y")
    child:see("✓ ok")
    t.eq(editor.output(child), { "42" })
  end)
end
