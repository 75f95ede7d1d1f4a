-- The adapters, each in its real plugin. RUNCODE_TEST_PLUGINS names a folder that has their checkouts.
local t = require("support")

-- An editor with these plugins, in which `set_up` has run.
local function editor(plugins, set_up)
  local init = {}
  for _, name in ipairs(plugins) do
    local folder = (vim.env.RUNCODE_TEST_PLUGINS or "") .. "/" .. name
    if not vim.env.RUNCODE_TEST_PLUGINS or vim.fn.isdirectory(folder) == 0 then
      t.skip("RUNCODE_TEST_PLUGINS does not name a folder that has " .. name)
    end
    init[#init + 1] = ("vim.opt.runtimepath:append(%q)"):format(folder)
  end
  if vim.fn.has("nvim-0.11") == 0 then
    t.skip("the plugin needs Neovim 0.11")
  end
  local child = t.child({ init = table.concat(init, "\n"), env = { HOME = t.project() }, columns = 160 })
  child:lua(set_up)
  return child
end

local function answer(child, key)
  child:wait("(require('runcode.runs').list()[1] or {}).state == 'asking'")
  child:wait_for(function()
    if child:lua("vim.api.nvim_win_get_config(0).relative ~= ''") then
      child:type(key)
    end
    vim.wait(400)
    return child:lua("(require('runcode.runs').list()[1] or {}).state ~= 'asking'")
  end, "the prompt to take its answer")
end

local function sleeper(child)
  child:lua("call(...)", "echo $$ >pid; exec sleep 600")
  answer(child, "y")
  return t.wait_for(function()
    return tonumber(t.read(child.cwd .. "/pid") or "")
  end)
end

-- Each set-up defines call(command), and answers() for the texts that the model has been given.
local function runs_and_refuses(child)
  child:lua("call(...)", "echo $((6 * 7))")
  answer(child, "y")
  t.contains(child:wait("answers()[1]"), [["output": "42\n"]])
  child:lua("call(...)", "touch ran")
  answer(child, "n")
  t.contains(child:wait("answers()[2]"), [["status": "denied"]])
  t.eq(vim.fn.filereadable(child.cwd .. "/ran"), 0)
end

t.test("CodeCompanion", function()
  local child = editor(
    { "codecompanion.nvim", "plenary.nvim" },
    [[
    require("codecompanion").setup({
      extensions = { runcode = {} },
      interactions = { chat = { adapter = "openai", opts = { context_management = { enabled = false } },
        tools = { opts = { auto_submit_errors = false, auto_submit_success = false } } } },
    })
    chat = require("codecompanion").chat()
    chat.tools:parse(chat, { content = "@{runcode}" })
    function call(command)
      local arguments = vim.json.encode({ command = command })
      chat.tools:execute(chat, { { id = command, type = "function", ["function"] = { name = "executeCommand", arguments = arguments } } })
    end
    function answers()
      return vim.iter(chat.messages):map(function(message) return message.role == "tool" and message.content or nil end):totable()
    end
  ]]
  )
  t.eq(child:lua("vim.tbl_count(chat.tool_registry.schemas)"), 5)
  local strict = child:lua([[
    local schema = require("codecompanion.config").interactions.chat.tools.executeCode.callback().schema
    return require("codecompanion.adapters.utils.tool_transformers").to_new_openai(schema, { strict_mode = true })
  ]]).parameters
  t.eq(#strict.required, vim.tbl_count(strict.properties))
  t.eq({ strict.properties.env.type, strict.properties.env.items }, { { "array", "null" }, { type = "string" } })
  runs_and_refuses(child)
  local pid = sleeper(child)
  child:lua("chat:stop()")
  t.wait_dead(pid)
end)

t.test("avante.nvim", function()
  local child = editor(
    { "avante.nvim", "plenary.nvim", "nui.nvim" },
    [[
    require("avante.config").setup({ custom_tools = require("runcode.tools.avante").list })
    local llm_tools, given = require("avante.llm_tools"), {}
    function call(command)
      llm_tools.process_tool_use(llm_tools.get_tools("", {}), { id = "1", name = "executeCommand", input = { command = command } }, {
        on_complete = function(result, problem) table.insert(given, result or problem) end,
      })
    end
    function answers() return given end
  ]]
  )
  t.eq(
    child:lua([[
    local fields = require("runcode.tools.avante").list()[1].param.fields
    local properties, required = require("avante.utils").llm_tool_param_fields_to_json_schema(fields)
    return { required, properties.args.items, properties.env.items }
  ]]),
    { { "code" }, { type = "string" }, { type = "string" } }
  )
  runs_and_refuses(child)
  local pid = sleeper(child)
  child:lua("require('avante.llm').cancel_inflight_request()")
  t.wait_dead(pid)
  child:wait("answers()[3] and require('runcode.runs').last().result")
  t.eq(child:lua("#answers()"), 3)
end)

t.test("mcphub.nvim", function()
  local child = editor(
    { "mcphub.nvim", "plenary.nvim" },
    [[
    require("runcode.tools.mcphub").setup()
    require("runcode.tools.mcphub").setup()
    server = require("mcphub").is_native_server("runcode")
    local given = {}
    function call(command)
      server:call_tool("executeCommand", { command = command }, {
        callback = function(reply) table.insert(given, reply.result.content[1].text) end,
      })
    end
    function answers() return given end
  ]]
  )
  t.eq(child:lua("#server.capabilities.tools"), 5)
  t.eq(child:lua("require('mcphub.extensions.shared').needs_confirmation_window('runcode', 'executeCode')"), false)
  runs_and_refuses(child)
end)
