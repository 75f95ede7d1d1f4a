-- Loading the library, and how it wakes the editor.
local t = require("support")

-- Runs Lua in a Neovim of its own, and gives what it wrote.
local function output_of(code)
  local script = t.project() .. "/script.lua"
  t.write(script, ("vim.opt.runtimepath:prepend(%q)\n"):format(t.root) .. [[
    local function run(command)
      return require("runcode").execute_command({ command = command, confirm = false }):wait(30000).stdout
    end
  ]] .. code)
  local exit = vim.system({ vim.v.progpath, "--clean", "-l", script }):wait(t.timeout_ms)
  t.eq({ exit.code, exit.signal, exit.stderr }, { 0, 0, "" })
  return exit.stdout
end

t.test("the smoke test passes", function()
  local exit = vim.system({ vim.v.progpath, "--clean", "-l", t.root .. "/tests/smoke.lua" }):wait(4 * t.timeout_ms)
  t.eq({ exit.code, exit.stderr }, { 0, "" }, exit.stdout)
  t.contains(exit.stdout, "ok the command line")
end)

t.test("a first use in a coroutine, a reload, and quitting during a flood are safe", function()
  local output = output_of([[
    coroutine.wrap(require("runcode.native").get)()
    collectgarbage()
    io.write(run("echo one"))
    for name in pairs(package.loaded) do
      if name:find("^runcode") then
        package.loaded[name] = nil
      end
    end
    collectgarbage()
    io.write(run("echo two"))
    require("runcode").execute_command({ command = "yes", confirm = false, on_output = function() vim.cmd("qall!") end })
    vim.wait(30000)
  ]])
  t.eq(output, "one\ntwo\n")
end)
