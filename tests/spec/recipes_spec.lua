-- The manual's tour and recipes, followed as they are written, at 80×24.
local cli = require("support.cli")
local editor = require("support.editor")
local t = require("support")

local MANUAL = t.read(t.root .. "/doc/runcode.txt")

local Recipe = {}
Recipe.__index = Recipe

-- The text from a tag to the next, with its examples in order.
local function recipe(tag)
  local text = t.ok(MANUAL:match(vim.pesc("*" .. tag .. "*") .. "(.-)%*runcode%-[%a-]+%*"), tag)
  local examples = {}
  for code in text:gmatch(">%l+\n(.-)\n<\n") do
    examples[#examples + 1] = (code:gsub("^    ", ""):gsub("\n    ", "\n"))
  end
  return setmetatable({ text = text:gsub("%s*\n%s*", " "), examples = examples }, Recipe)
end

function Recipe:next()
  return t.ok(table.remove(self.examples, 1), "the recipe has no more examples")
end

-- Saves the next example under the name that the text gives, and opens it.
function Recipe:open(name, opts)
  t.contains(self.text, "`" .. name .. "`")
  opts = vim.tbl_extend("keep", opts or {}, { cwd = t.project(), args = { name }, columns = 80, lines = 24 })
  t.write(opts.cwd .. "/" .. name, self:next() .. "\n")
  self.child = t.child(opts)
end

-- Types the next example's commands. Each run is waited for: to its end, or until it shows the next of `going`.
function Recipe:type(going)
  for line in self:next():gmatch("[^\n]+") do
    if line:find("^:%d*RunCo%a+!") and not going then
      editor.run(self.child, line .. "<CR>")
    else
      self.child:type(line .. "<CR>")
      if line:find("^:RunCode!") then
        self.child:see(table.remove(going, 1))
      end
    end
  end
end

-- The text promises this, and the screen has it.
function Recipe:shows(promised)
  t.contains(self.text, "`" .. promised .. "`")
  self.child:see(promised)
end

function Recipe:finish()
  t.eq(self.examples, {})
  editor.calm(self.child)
end

local function with_python()
  local python = vim.env.RUNCODE_TEST_PYTHON or t.missing("RUNCODE_TEST_PYTHON is not set")
  return vim.fs.dirname(vim.fs.dirname(python))
end

t.test("the tour", function()
  t.need("python3")
  local r = recipe("runcode-tour")
  r:open("tour.py")
  r.child:type("7G")
  r:type()
  t.contains(editor.ready(r.child), "import math")
  r.child:type("y")
  r:shows("12.566370614359172")
  r:type()
  r:shows("NameError")
  t.eq(r.child:lua("vim.diagnostic.get(0)[1].lnum + 1"), 8)
  r:type()
  r:shows("28.274333882308138")
  r:type()
  r:shows("radius=2 | radius=3")
  r:type()
  t.matches(r.child:see("function"), "size +int")
  r.child:type("<C-w>t")
  r:type()
  r:shows("8 tour.py")
  r.child:lua(r:next())
  t.eq(editor.run(r.child, "7GV\\rr").stdout, "12.566370614359172\n")
  r:finish()
end)

t.test("a script", function()
  local r = recipe("runcode-recipe-script")
  r:open("greet.sh")
  r:type({ "i input" })
  r:shows("Your name?")
  r.child:type("<C-w>jiAda<CR>")
  r:shows("Hello, Ada")
  r:finish()
end)

t.test("a Cargo or Node project", function()
  t.need("cargo", "node")
  local r = recipe("runcode-recipe-project")
  local manifest = '[package]\nname = "app"\nversion = "0.1.0"\nedition = "2021"\n'
  r:open("src/lib.rs", { cwd = t.project({ ["Cargo.toml"] = manifest }) })
  r:type()
  r:shows("1 test failed")
  r.child:type("<C-w>j[r<C-w>k")
  r:shows("=> 22")
  r:type()
  r:shows("src/lib.rs|7")
  r:open("server.mjs")
  r:type({ "\n  listening", "\n  restarted" })
  r:shows("restarted")
  t.eq(#r.child:lua("require('runcode.runs').list()"), 1)
  r:finish()
end)

t.test("data analysis", function()
  local r, cwd = recipe("runcode-recipe-data"), t.project()
  vim.uv.fs_symlink(with_python(), cwd .. "/.venv")
  r:open("sales.py", { cwd = cwd })
  r:type()
  r:shows("Oslo  7")
  r:shows("Picture:")
  r:type()
  r:shows("1-3 of 3")
  r:finish()
end)

t.test("a runbook", function()
  local r = recipe("runcode-recipe-runbook")
  r:open("runbook.md")
  r:type()
  t.contains(r.text, "`deploying v2`")
  t.wait_for(function()
    return t.read(r.child.cwd .. "/runbook.md"):find("```result\ndeploying v2\n")
  end, "the result in the file")
  local check = vim.list_slice(vim.split(r:next(), " "), 2)
  t.eq(cli.start(check, { cwd = r.child.cwd }):wait().code, 0)
  r:finish()
end)

-- Starts the server as a client in a pane would, once the editor can be found.
local function connect(child, words)
  t.wait_for(function()
    return t.read(("%s/%d"):format(cli.records, child.pid))
  end, "the editor's record")
  t.eq({ words[1], words[2] }, { "/path/to/bin/runcode", "mcp" })
  return cli.mcp(vim.list_slice(words, 3), { cwd = child.cwd })
end

t.test("Claude in a pane", function()
  t.need("bwrap")
  local r = recipe("runcode-recipe-claude")
  r.child = t.child({ columns = 80, lines = 24 })
  local server = connect(r.child, vim.split(r:next():match(" %-%- (.*)"), " "))
  local call = server.call("executeCommand", { command = "echo $((6 * 7))" })
  editor.ready(r.child)
  r.child:type("y")
  t.eq(server.reply(call).output, "42\n")
  r.child:lua(r:next())
  t.eq(server.reply(server.call("executeCommand", { command = "touch made" })).status, "ok")
  r:finish()
end)

t.test("another MCP client", function()
  local r = recipe("runcode-recipe-mcp")
  r.child = t.child({ columns = 80, lines = 24, setup = { confirm = { agent = "never" } } })
  local entry = vim.json.decode(r:next()).mcpServers.runcode
  local words = vim.list_extend({ entry.command }, entry.args)
  local inside = connect(r.child, words)
  local elsewhere = cli.mcp({ "--root", r.child.cwd }, { cwd = t.project() })
  for _, server in ipairs({ inside, elsewhere }) do
    t.eq(server.reply(server.call("executeCommand", { command = "pwd" })).output, r.child.cwd .. "\n")
  end
  r:finish()
end)

t.test("a remote machine", function()
  t.need("python3")
  require("support.sshd").start()
  local r = recipe("runcode-recipe-remote")
  -- The test's server is known to ssh as "far".
  r:open("train.py", { init = r:next():gsub('ssh = "gpu"', 'ssh = "far"') })
  r:type()
  r:shows("epochs: 6")
  r:finish()
end)
