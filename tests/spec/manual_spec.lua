-- The manual covers the product, and its examples run.
local t = require("support")

local manual = t.read(t.root .. "/doc/runcode.txt")
local schemas = require("runcode.schema").get()

local function section(tag)
  return t.ok(
    manual:match(vim.pesc("*" .. tag .. "*") .. "(.-)\n=====") or manual:match(vim.pesc("*" .. tag .. "*") .. "(.*)")
  )
end

-- Whether a row of a table begins with the name, alone or among others.
local function lists(text, name)
  return text:find("\n[%w_, ]-%f[%w_]" .. name .. "%f[^%w_][%w_, ]-\t") ~= nil
end

-- The modes of each <Plug> map, by the name after `runcode-`.
local function defined_maps()
  local maps = {}
  for _, mode in ipairs({ { "n", "Normal" }, { "x", "Visual" } }) do
    for _, map in ipairs(vim.api.nvim_get_keymap(mode[1])) do
      local name = map.lhs:match("^<Plug>%(runcode%-(.*)%)$")
      if name then
        maps[name] = vim.list_extend(maps[name] or {}, { mode[2] })
      end
    end
  end
  return maps
end

-- The same from the manual's table, whose row for `{name}` lists the names that it stands for.
local function documented_maps()
  local maps, rows = {}, section("runcode-maps"):match("^(.-)\n>lua")
  for name, modes, after in rows:gmatch("`<Plug>%(runcode%-([^)]+)%)` +([%a, ]+):()") do
    local names = name == "{name}" and rows:match("^ as the subcommand ([^`]+)", after):gsub("%sor%s", " ") or name
    for each in names:gmatch("[%w-]+") do
      maps[each] = vim.split(modes, ", ")
    end
  end
  t.ok(maps.run, "the table of maps was not found")
  return maps
end

t.test("it has every subcommand, map, option, field, tool and language", function()
  for _, word in ipairs(vim.fn.getcompletion("RunCode ", "cmdline")) do
    t.ok(word:find("=") or manual:find("*:RunCode-" .. word .. "*", 1, true), word)
  end
  t.eq(defined_maps(), documented_maps())
  for name in pairs(schemas.options.properties) do
    t.ok(lists(section("runcode-options"), name), name)
    t.contains(manual, ("*runcode-option-%s*"):format(name))
  end
  for name in pairs(schemas.request.properties) do
    t.ok(lists(section("runcode-request"), name), name)
  end
  local result = t.read(t.root .. "/crates/engine/src/model/result.rs"):match("pub struct RunResult (%b{})")
  for name in result:gmatch("pub ([%w_]+):") do
    t.ok(lists(section("runcode-result"), name) or section("runcode-result"):find("`" .. name .. "`"), name)
  end
  for _, tool in ipairs(schemas.tools) do
    t.ok(lists(section("runcode-tools"), tool.name), tool.name)
  end
  for _, name in ipairs(require("runcode.native").get().languages()) do
    t.ok(lists(section("runcode-languages"), name), name)
    t.contains(section("runcode-projects"), ("*runcode-%s*"):format(name))
  end
end)

t.test("its links lead somewhere", function()
  local folder = t.project({ ["doc/runcode.txt"] = manual })
  vim.cmd.helptags(folder .. "/doc")
  local tags = "\n" .. t.read(folder .. "/doc/tags")
  for link in manual:gmatch("|(:?[Rr]un[Cc]o[%w_.:()-]*)|") do
    t.contains(tags, "\n" .. link .. "\t")
  end
end)

t.test("its Lua examples, and the README's, run", function()
  t.need("python3")
  local examples = {}
  -- Those for installing and for other plugins are run by the tests of those.
  local ours = manual:gsub("%*runcode%-install%*.-\n=====", ""):gsub("%*runcode%-chat%-plugins%*.-\n=====", "")
  ours = ours:gsub("%*runcode%-quarto%*.-\n=====", "")
  for code in ours:gmatch(">lua\n(.-)\n<") do
    examples[#examples + 1] = code
  end
  examples[#examples + 1] = t.read(t.root .. "/README.md"):match("```lua\n(require.-)```")
  t.ok(#examples >= 12)
  local child = t.child({ init = "vim.notify = function() end; print = vim.notify" })
  for _, code in ipairs(examples) do
    local is_options = code:find("^%s*[%w_]+ = ")
    child:lua(is_options and ("require('runcode').setup({\n%s\n})"):format(code) or "do\n" .. code .. "\nend")
    child:lua("require('runcode').setup()")
  end
  t.eq(child:lua("vim.v.errmsg"), "")
end)

t.test("the README's set-up has valid options, and maps that exist", function()
  local spec = assert(loadstring("return " .. t.read(t.root .. "/README.md"):match("```lua\n({.-)```")))()
  t.eq(require("runcode.config").parse(spec.opts).confirm, { user = "never", agent = "always" })
  for _, key in ipairs(spec.keys) do
    t.eq(#defined_maps()[key[2]:match("runcode%-(.*)%)")], #(key.mode or { "n" }), key[2])
  end
end)
