-- The subcommands of :RunCode. This one table drives dispatch and completion.
local message = require("runcode.ui.message")
local text = require("runcode.ui.text")

local M = {}

---@class runcode.Invocation
---@field words string[] The words after the subcommand, up to any `--`.
---@field args? string[] Those after it.
---@field rest? string The same, as it was typed.
---@field line string All after the subcommand, as it was typed.
---@field bang boolean
---@field region? runcode.Region The range or the selection.

---@class runcode.Subcommand
---@field run fun(call: runcode.Invocation)
---@field takes_fields? boolean It takes `key=value` arguments, and more after `--`.
---@field takes_line? boolean It reads `line` by itself.
---@field max_words? integer Otherwise, how many words it takes. Default: none.
---@field takes_buffer? boolean Without a range it takes the whole buffer, but under |:global| the line.
---@field complete? fun(lead: string): string[] What those words can be.

---@param call runcode.Invocation
---@param region? runcode.Region
local function run_region(call, region)
  local request = require("runcode.commands.arguments").parse(call.words, call.args)
  require("runcode.launch").code(require("runcode.source").piece(region, request.language), request, call.bang)
end

---@param call runcode.Invocation
local function insert(call)
  local launch = require("runcode.launch")
  local request = require("runcode.commands.arguments").parse(call.words, call.args)
  local piece = require("runcode.source").piece(call.region, request.language)
  -- A plain `insert` after a run writes that run's output. If it names some code, that must be the code that ran.
  local is_plain = not call.bang and #call.words == 0 and not call.args
  local names_code = call.region or require("runcode.source.fence").is_document(0)
  local run = is_plain and launch.just_ran(names_code and piece or nil)
  if run then
    return require("runcode.ui.insert").write(run)
  end
  launch.code(piece, request, call.bang, true)
end

---@param call runcode.Invocation
local function stop(call)
  local word = call.words[1]
  if word and not word:find("^%d+$") then
    error(("%q is not a run's id"):format(word), 0)
  end
  local count = require("runcode.runs").stop(word and tonumber(word))
  local watched = not word and package.loaded["runcode.watch"] and require("runcode.watch").stop_all() or 0
  if count > 0 then
    message.info("stopping " .. text.count(count, "run"))
  elseif watched > 0 then
    message.info("stopped watching " .. text.count(watched, "buffer"))
  elseif word then
    message.info(("run %s is not running"):format(word))
  else
    message.info("nothing is running")
  end
end

---@param name "diff"|"undo"
---@return runcode.Subcommand
local function on_snapshot(name)
  return {
    max_words = 1,
    run = function(call)
      require("runcode.commands.undo")[name](call)
    end,
    complete = function()
      return require("runcode.commands.undo").complete()
    end,
  }
end

---@param name "statement"|"call"|"test"
---@return runcode.Subcommand
local function at_cursor(name)
  return {
    takes_fields = true,
    run = function(call)
      require("runcode.commands.at_cursor")[name](call)
    end,
  }
end

---@param name "all"|"above"
---@return runcode.Subcommand
local function on_cells(name)
  return {
    takes_fields = true,
    run = function(call)
      require("runcode.commands.documents")[name](call)
    end,
  }
end

---@param name "trace"|"watch"
---@return runcode.Subcommand
local function tracing(name)
  return {
    takes_fields = true,
    run = function(call)
      require("runcode.commands.trace")[name](call)
    end,
  }
end

---@param name "vars"|"view"
---@return runcode.Subcommand
local function inspecting(name)
  return {
    takes_line = true,
    run = function(call)
      require("runcode.commands.inspect")[name](call)
    end,
    complete = function(lead)
      return require("runcode.commands.inspect").complete(lead)
    end,
  }
end

---@param name "last"|"again"
---@return runcode.Subcommand
local function repeating(name)
  return {
    takes_fields = true,
    run = function(call)
      require("runcode.rerun")[name](call.bang, require("runcode.commands.arguments").parse(call.words, call.args))
    end,
  }
end

---@param call runcode.Invocation
---@return string?
local function named_language(call)
  return require("runcode.commands.arguments").parse(call.words).language
end

--- :RunCode without a subcommand.
---@type runcode.Subcommand
M.plain = {
  takes_fields = true,
  takes_buffer = true,
  run = function(call)
    run_region(call, call.region)
  end,
}

---@type table<string, runcode.Subcommand>
M.named = {
  line = {
    takes_fields = true,
    run = function(call)
      local rows = call.region or { first = vim.fn.line("."), last = vim.fn.line(".") }
      run_region(call, { first = rows.first, last = rows.last })
    end,
  },
  cell = {
    takes_fields = true,
    run = function(call)
      run_region(call, require("runcode.source").cell(named_language(call)))
    end,
  },
  next = {
    takes_fields = true,
    run = function(call)
      local region, next_row = require("runcode.source").next_cell(named_language(call))
      vim.fn.cursor(next_row or 0, next_row and 1 or 0)
      run_region(call, region)
    end,
  },
  all = on_cells("all"),
  above = on_cells("above"),
  trace = tracing("trace"),
  watch = tracing("watch"),
  values = {
    run = function()
      require("runcode.ui.trace").open()
    end,
  },
  vars = inspecting("vars"),
  view = inspecting("view"),
  statement = at_cursor("statement"),
  ["function"] = at_cursor("call"),
  test = at_cursor("test"),
  insert = { takes_fields = true, takes_buffer = true, run = insert },
  here = {
    takes_fields = true,
    takes_buffer = true,
    run = function(call)
      local request = require("runcode.commands.arguments").parse(call.words, call.args)
      require("runcode.launch").here(require("runcode.source").piece(call.region, request.language), request, call.bang)
    end,
  },
  last = repeating("last"),
  again = repeating("again"),
  stop = {
    max_words = 1,
    run = stop,
    complete = function()
      return vim.tbl_map(function(activity)
        return activity.state ~= "session" and tostring(activity.id) or nil
      end, require("runcode.runs").list())
    end,
  },
  list = {
    run = function()
      require("runcode.ui.display.list")()
    end,
  },
  log = {
    run = function()
      require("runcode.commands.log")()
    end,
  },
  permissions = {
    run = function()
      require("runcode.commands.permissions")()
    end,
  },
  reset = {
    max_words = 2,
    run = function(call)
      local count = require("runcode.runs").reset(call.words[1], call.words[2])
      require("runcode.wiring").sessions_reset(call.words[1], call.words[2])
      message.info(count > 0 and "reset " .. text.count(count, "session") or "there is no such session")
      require("runcode.ui.redraw").soon()
    end,
    complete = function()
      return require("runcode.commands.arguments").sessions()
    end,
  },
  diff = on_snapshot("diff"),
  undo = on_snapshot("undo"),
  toggle = {
    run = function()
      require("runcode.ui.display.split").toggle()
    end,
  },
  prompt = {
    run = function()
      if not require("runcode.ui.prompt").focus() then
        message.info("nothing is waiting for an answer")
      end
    end,
  },
  errors = {
    run = function()
      require("runcode.ui.errors").to_quickfix()
    end,
  },
  history = {
    max_words = 1,
    run = function(call)
      if call.words[1] and call.words[1] ~= "all" then
        error(("history takes only `all`, not %q"):format(call.words[1]), 0)
      end
      require("runcode.history").pick(call.bang, call.words[1] ~= nil)
    end,
    complete = function()
      return { "all" }
    end,
  },
  clear = {
    run = function(call)
      local region = call.region or { first = 1, last = vim.fn.line("$") + 1 }
      require("runcode.ui.display.inline").clear(vim.api.nvim_get_current_buf(), region.first, region.last)
      require("runcode.ui.marks").clear(vim.api.nvim_get_current_buf(), region.first, region.last)
      require("runcode.ui.errors").clear()
      require("runcode.ui.trace").clear(vim.api.nvim_get_current_buf(), region.first, region.last)
    end,
  },
  build = {
    run = function()
      require("runcode.install").build()
    end,
  },
}

return M
