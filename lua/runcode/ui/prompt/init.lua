-- The queue of requests that wait for the person's answer. The first one is on the screen.
local Keys = require("runcode.ui.prompt.keys")
local Window = require("runcode.ui.prompt.window")
local focus = require("runcode.ui.prompt.focus")
local log = require("runcode.log")

local M = {}

--- How often a prompt that waits for the focus looks again.
local RETRY_MS = 25
--- For this long after a call of `read_key`, only that function moves the focus to the prompt.
local READ_MS = 200
--- How long keys are held back for a prompt that the person has just asked for, so that `:RunCode<CR>y` works.
local EXPECT_MS = 1000

--- The answers that change the request, which then goes through the gate again.
local CHANGES_REQUEST = { edit = true, sandbox = true, include_work = true, values = true }

---@class runcode.PromptEntry
---@field prompt runcode.Prompt
---@field rows runcode.PlanRows
---@field on_answer fun(answer: runcode.Answer)
---@field requested? boolean The person's last key asked for it, so they are expecting it.
---@field awaits_text? boolean It is out of sight while the person types a value or a reason for it.

---@class runcode.PromptShown
---@field entry runcode.PromptEntry
---@field win integer
---@field close fun()
---@field keys? runcode.PromptKeys Absent while the code is being edited.
---@field has_had_focus? boolean It takes the focus by itself only once.
---@field key_count_at_focus? integer `focus.key_count` when it took the focus.
---@field read_at? number When `read_key` was last called for it.

---@type runcode.PromptEntry[]
local queue = {}
---@type runcode.PromptShown?
local shown
--- The prompt that the person's last key asked for.
---@type { key_count: integer, matches: fun(id: integer): boolean }?
local expected
local retrying = false

local update, answer

--- Closes the window, and says whether the cursor was in it.
---@return boolean
local function hide()
  local closing = shown
  shown = nil
  vim.api.nvim_create_augroup("runcode.prompt", {})
  if not closing then
    return false
  end
  local is_current = vim.api.nvim_get_current_win() == closing.win
  local is_closed_already = not vim.api.nvim_win_is_valid(closing.win)
  local had_focus = closing.has_had_focus and (is_current or is_closed_already)
  if closing.keys then
    closing.keys:stop_listening()
  end
  closing.close()
  return had_focus or false
end

---@param entry runcode.PromptEntry
---@return boolean found
local function remove(entry)
  for index, other in ipairs(queue) do
    if other == entry then
      table.remove(queue, index)
      return true
    end
  end
  return false
end

--- Treats the prompt that `start` brings up as one that the person asked for, and waits a moment for it.
---@param matches fun(id: integer): boolean Recognises its run.
---@param start fun(): runcode.Run?
function M.expect(matches, start)
  local expectation = { key_count = focus.key_count, matches = matches }
  expected = expectation
  local run = start()
  if run then
    vim.wait(EXPECT_MS, function()
      return expected ~= expectation or run.plan ~= nil or run.result ~= nil
    end, 1)
  end
end

--- The same for the run that `start` gives.
---@param start fun(): runcode.Run?
function M.expect_new(start)
  local run
  M.expect(function(id)
    return run ~= nil and run.id == id
  end, function()
    run = start()
    return run
  end)
end

---@param entry runcode.PromptEntry
local function edit(entry)
  hide()
  entry.requested = true
  local editor = require("runcode.ui.prompt.editor").open(entry.prompt, function(code)
    if code then
      answer(entry, { answer = "edit", code = code })
    else
      update(hide(), entry)
    end
  end)
  shown = { entry = entry, win = editor.win, close = editor.close, has_had_focus = true }
  focus.take(editor.win)
end

--- Has the person type something for an answer. The prompt is hidden meanwhile, as it would cover a floating
--- |vim.ui.input()|.
---@param entry runcode.PromptEntry
---@param ask fun(on_done: fun(reply: runcode.Answer?)) With no reply, the prompt comes back.
local function ask_for_text(entry, ask)
  hide()
  entry.requested, entry.awaits_text = true, true
  local function on_done(reply)
    entry.awaits_text = nil
    if not (reply and vim.list_contains(queue, entry)) then
      return update(true, entry)
    elseif not CHANGES_REQUEST[reply.answer] and #queue == 1 then
      focus.give_back()
    end
    answer(entry, reply)
  end
  vim.cmd.redraw()
  -- CTRL-C in |vim.ui.input()| may raise an error.
  if not pcall(ask, on_done) then
    on_done(nil)
  end
end

---@param entry runcode.PromptEntry
local function ask_values(entry)
  local run = require("runcode.runs").get(entry.prompt.id)
  ask_for_text(entry, function(on_done)
    require("runcode.ui.values").for_parameters(entry.prompt.plan, run and run.request.origin, function(values)
      on_done(values and { answer = "values", values = values })
    end)
  end)
end

---@param entry runcode.PromptEntry
local function ask_reason(entry)
  ask_for_text(entry, function(on_done)
    vim.ui.input({ prompt = "Refuse, and say: " }, function(reason)
      on_done(reason and { answer = "refuse_with", reason = reason })
    end)
  end)
end

---@param entry runcode.PromptEntry
---@param reply runcode.Answer
function answer(entry, reply)
  if not remove(entry) then
    return
  elseif not CHANGES_REQUEST[reply.answer] then
    update()
    return entry.on_answer(reply)
  end
  -- The changed request may need a new prompt at once, so the focus is not given back before that is known.
  local id, had_focus = entry.prompt.id, hide()
  M.expect(function(other)
    return other == id
  end, function()
    entry.on_answer(reply)
    return require("runcode.runs").get(id)
  end)
  update(had_focus and not shown)
end

--- Shows the prompt again, with or without the words of its commands that name temporary files.
---@param entry runcode.PromptEntry
local function toggle_details(entry)
  entry.prompt.is_detailed = not entry.prompt.is_detailed
  Window.prepare(entry.prompt, function(rows)
    if rows and shown and shown.entry == entry then
      entry.rows, entry.requested = rows, true
      local had_focus = hide()
      update(had_focus, had_focus and entry or nil)
    end
  end)
end

--- Follows what happens to the prompt's window.
---@param entry runcode.PromptEntry
---@param window runcode.PromptWindow
---@param keys runcode.PromptKeys
local function watch(entry, window, keys)
  local group = vim.api.nvim_create_augroup("runcode.prompt", {})
  local function on(event, options, callback)
    options.group = group
    options.callback = function()
      callback()
    end
    vim.api.nvim_create_autocmd(event, options)
  end
  local function refuse()
    keys:stop_listening()
    vim.schedule(function()
      answer(entry, { answer = "refuse" })
    end)
  end
  on("WinClosed", { pattern = tostring(window.win) }, refuse)
  on("BufUnload", { buffer = window.buf }, refuse)
  on("VimResized", {}, function()
    window:layout()
  end)
  on("WinScrolled", {}, function()
    window:footer()
  end)
  on("WinLeave", { buffer = window.buf }, function()
    keys:stop_listening(":RunCode prompt comes back here")
    vim.schedule(function()
      if shown and shown.keys == keys and window:is_open() and vim.api.nvim_get_current_win() ~= window.win then
        focus.forget()
      end
    end)
  end)
  on("WinEnter", { buffer = window.buf }, function()
    assert(shown, "no prompt is shown").has_had_focus = true
    vim.cmd.stopinsert()
    keys:listen(not entry.requested)
  end)
  -- An autocommand or nvim_win_call() that brought the prompt up ends by taking the cursor back, with no event.
  on("SafeState", {}, function()
    local current = assert(shown, "no prompt is shown")
    if current.has_had_focus and keys:is_listening() and vim.api.nvim_get_current_win() ~= window.win then
      current.has_had_focus = false
      keys:stop_listening("waiting for a pause in your typing")
      local is_still_expected = entry.requested and current.key_count_at_focus == focus.key_count
      update(false, is_still_expected and entry or nil)
    end
  end)
  on("TabEnter", {}, function()
    vim.schedule(update)
  end)
end

---@param entry runcode.PromptEntry
---@param avoid_cursor boolean The person is working, so their cursor stays in sight.
local function show(entry, avoid_cursor)
  local cursor_row = avoid_cursor and vim.fn.win_screenpos(0)[1] + vim.fn.winline() - 1 or nil
  local window = Window.open(entry.prompt, entry.rows, cursor_row)
  local keys = Keys.attach(entry.prompt, window, function(choice)
    if choice == "edit" then
      edit(entry)
    elseif choice == "details" then
      toggle_details(entry)
    elseif choice == "values" then
      ask_values(entry)
    elseif choice == "refuse_with" then
      ask_reason(entry)
    else
      focus.note_answer()
      answer(entry, { answer = choice })
    end
  end)
  keys:stop_listening("waiting for a pause in your typing")
  shown = {
    entry = entry,
    win = window.win,
    keys = keys,
    close = function()
      window:close()
    end,
  }
  watch(entry, window, keys)
  log.write("prompt_shown", { id = entry.prompt.id })
end

--- Moves the cursor into the prompt. The arguments are those of `Keys:listen`.
---@param guarded boolean
---@param interrupted? boolean
local function enter(guarded, interrupted)
  local current = assert(shown, "no prompt is shown")
  focus.take(current.win)
  current.has_had_focus, current.key_count_at_focus = true, focus.key_count
  if current.keys then
    current.keys:listen(guarded, interrupted)
  end
end

---@param problem any
local function cannot_show(problem)
  require("runcode.ui.message").error("cannot show the prompt: " .. tostring(problem))
end

local function retry()
  if not retrying then
    retrying = true
    vim.defer_fn(function()
      retrying = false
      update()
    end, RETRY_MS)
  end
end

--- Brings the screen in line with the queue.
---@param had_focus? boolean The focus needs no pause, as when the cursor was in a prompt that has just closed.
---@param wanted? runcode.PromptEntry The person is waiting for this one.
function update(had_focus, wanted)
  local first = queue[1]
  if vim.fn.getcmdwintype() ~= "" then
    if shown and shown.entry ~= first and not shown.has_had_focus then
      hide()
    end
    return retry()
  end
  if shown and shown.entry ~= first then
    had_focus = hide()
  elseif shown and not vim.api.nvim_win_is_valid(shown.win) then
    return
  elseif shown and shown.keys and vim.api.nvim_win_get_tabpage(shown.win) ~= vim.api.nvim_get_current_tabpage() then
    hide()
  end
  if not first then
    if had_focus then
      focus.give_back()
    end
    return focus.forget()
  elseif first.awaits_text then
    return
  end
  local focus_now = had_focus or first == wanted
  if not shown then
    local ok, problem = pcall(show, first, not focus_now)
    if not ok and tostring(problem):find("E565") then
      -- Text and windows are locked for the moment.
      return retry()
    elseif not ok then
      cannot_show(problem)
      return answer(first, { answer = "nobody" })
    end
  end
  local current = assert(shown, "no prompt is shown")
  local is_being_read = current.read_at and vim.uv.hrtime() - current.read_at < READ_MS * 1e6
  if current.has_had_focus then
    return
  elseif focus_now then
    enter(first ~= wanted)
  elseif not is_being_read and focus.is_free() and focus.has_paused() then
    enter(true, focus.is_busy())
  else
    retry()
  end
end

---@param entry runcode.PromptEntry
local function enqueue(entry)
  local prompt, place = entry.prompt, #queue + 1
  if expected and expected.matches(prompt.id) then
    entry.requested = expected.key_count == focus.key_count
    expected = nil
  end
  -- The person's next key is meant for the prompt that they asked for, so it goes ahead of the others.
  while entry.requested and place > 1 and not queue[place - 1].requested do
    place = place - 1
  end
  table.insert(queue, place, entry)
  -- A call of the Lua API right after a key probably comes from the person's own mapping, so its prompt takes the focus
  -- at once. As that is a guess, the prompt's keys are still guarded.
  local is_from_mapping = #queue == 1 and prompt.plan.caller == "user" and focus.just_acted() and focus.is_free()
  update(is_from_mapping, entry.requested and entry or nil)
end

--- Queues a prompt.
---@param prompt runcode.Prompt
---@param on_answer fun(answer: runcode.Answer) Called at most once.
---@return fun() withdraw Takes the prompt back unanswered.
function M.ask(prompt, on_answer)
  local entry
  local abandon = Window.prepare(prompt, function(rows, problem)
    if not rows then
      cannot_show(problem)
      return on_answer({ answer = "nobody" })
    end
    entry = { prompt = prompt, rows = rows, on_answer = on_answer }
    enqueue(entry)
  end)
  return function()
    abandon()
    if remove(entry) then
      update()
    end
  end
end

--- Moves the cursor to the prompt.
---@return boolean found
function M.focus()
  if queue[1] and queue[1].awaits_text then
    queue[1].awaits_text = nil
    update()
  end
  if shown and vim.api.nvim_win_is_valid(shown.win) then
    enter(false)
  end
  return shown ~= nil
end

--- Acts on one waiting key, if there is one. For `run:wait()`, during which Neovim handles none.
---@return string? problem Why no answer can be read.
function M.read_key()
  if not shown and queue[1] then
    -- It was waiting for the end of the command-line window, which can't come now.
    local ok, problem = pcall(show, queue[1], true)
    if not ok then
      return "the prompt can't be shown here: " .. tostring(problem):gsub(".*(E%d+:)", "%1")
    end
  end
  local current = shown
  local keys = current and current.keys
  if not current or not keys then
    return current and "a request is being edited"
  end
  current.read_at = vim.uv.hrtime()
  keys:set_blocked(true)
  if not current.has_had_focus and vim.fn.mode(1) == "n" and vim.fn.getcmdwintype() == "" then
    -- It works without the focus too, where windows are locked.
    pcall(enter, true)
  end
  if not keys:is_listening() then
    keys:listen(true)
  end
  local ok, key = pcall(vim.fn.getcharstr, 0)
  if not ok or key ~= "" then
    keys:press(ok and key or vim.keycode("<C-c>"))
  end
  vim.cmd.redraw()
end

return M
