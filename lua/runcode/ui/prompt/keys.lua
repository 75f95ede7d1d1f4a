-- Turns the keys pressed at one prompt into an answer, and ignores typing that was meant for another window.
--
-- The states:
--   inactive   The prompt does not have the focus.
--   guarded    It has just appeared unasked, or got a stray key, and ignores keys until there is a pause.
--   ready      It takes an answer.
--   deciding   It has an answer, which counts only if no other key follows at once.
local values = require("runcode.ui.values")
local windows = require("runcode.ui.windows")

--- A guarded prompt ignores keys until it has had none for this long.
local GUARD_MS = 300
--- After interrupting the person, an answer counts only if no key follows this soon: "and" is a word, not `a`.
local LONE_KEY_MS = 250

--- Where the footer has no room to explain every key, it explains so many.
local NAMED_KEYS = 4

local CTRL_BACKSLASH = 28

local ANSWERS = {
  y = "run",
  a = "always",
  p = "remember",
  P = "remember_program",
  r = "refuse_with",
  s = "sandbox",
  e = "edit",
  c = "include_work",
  v = "values",
  d = "details",
  n = "refuse",
  q = "refuse",
  [vim.keycode("<Esc>")] = "refuse",
  [vim.keycode("<C-c>")] = "refuse",
}

--- The keys that the footer may show, in order, each with its label.
local HINTS = {
  { "y", "run" },
  { "n", "refuse" },
  { "c", "add work" },
  { "v", "value" },
  { "a", "always" },
  { "e", "edit" },
  { "s", "sandbox" },
  { "p", "project" },
  { "r", "say why" },
  { "d", "details" },
}

--- Keys that scroll, and the Normal mode commands for them. They move by screen row, as one line may fill the window.
local SCROLL = {}
for command, keys in pairs({
  ["<C-e>"] = { "j", "<Down>", "<C-e>" },
  ["<C-y>"] = { "k", "<Up>", "<C-y>" },
  ["<C-d>"] = { "<C-d>", "<C-f>", "<PageDown>" },
  ["<C-u>"] = { "<C-u>", "<C-b>", "<PageUp>" },
  ["G$"] = { "G", "<End>" },
  ["gg0"] = { "g", "<Home>" },
}) do
  for _, key in ipairs(keys) do
    SCROLL[vim.keycode(key)] = vim.keycode(command)
  end
end

--- Keys that keep their own meaning, so that the prompt blocks nothing.
local PASSED_THROUGH = { [":"] = true, Z = true, [vim.keycode("<C-w>")] = true }

---@class runcode.PromptKeys
---@field private prompt runcode.Prompt
---@field private window runcode.PromptWindow
---@field private on_answer fun(answer: string)
---@field private state "inactive"|"guarded"|"ready"|"deciding"
---@field private guarded boolean The person may not be expecting this prompt.
---@field private interrupted boolean It took the focus while they were at work.
---@field private typed string How much of "yes" or "no" has been typed.
---@field private generation integer Counts changes of state, so that a timer knows when it is out of date.
---@field private blocked? boolean The editor is in `run:wait()`, where nothing can be edited.
local Keys = {}
Keys.__index = Keys

--- Maps every key of the window's buffer, so that no mapping of the person's acts there.
---@param prompt runcode.Prompt
---@param window runcode.PromptWindow
---@param on_answer fun(answer: string)
---@return runcode.PromptKeys
function Keys.attach(prompt, window, on_answer)
  local self =
    setmetatable({ prompt = prompt, window = window, on_answer = on_answer, typed = "", generation = 0 }, Keys)
  local keys = vim.list_extend(vim.tbl_keys(SCROLL), { vim.keycode("<BS>"), vim.keycode("<Del>") })
  for byte = 1, 126 do
    -- CTRL-\ is left unmapped, for CTRL-\ CTRL-N.
    keys[#keys + 1] = byte ~= CTRL_BACKSLASH and string.char(byte) or nil
  end
  for _, key in ipairs(keys) do
    vim.keymap.set("n", vim.fn.keytrans(key), function()
      self:set_blocked(false)
      self:press(key)
    end, { buffer = window.buf, nowait = true })
  end
  return self
end

--- The forms of the footer, longest first.
---@private
---@return runcode.Chunk[][]
function Keys:footers()
  local danger = self.prompt.verdict == "danger"
  local keys = vim.tbl_filter(function(hint)
    -- A dangerous request needs "yes" typed out, so `y` alone is not shown.
    return self:offers(ANSWERS[hint[1]]) and not (danger and hint[1] == "y")
  end, HINTS)
  if self.prompt.host then
    keys[1] = { "y", "allow" }
  end
  local letters = vim.tbl_map(function(key)
    return { key[1] }
  end, keys)
  local partly_named = vim.list_extend(vim.list_slice(keys, 1, NAMED_KEYS), letters, NAMED_KEYS + 1)
  local function footer(request_for_yes, hints)
    local chunks = windows.hints(hints)
    if danger then
      table.insert(chunks, 1, { request_for_yes .. self.typed .. "_ ", "RuncodeDanger" })
    end
    return chunks
  end
  return {
    footer(" type yes and Enter to run: ", keys),
    footer(" type yes: ", keys),
    footer(" type yes: ", partly_named),
    footer(" yes? ", letters),
    footer("yes? ", {}),
  }
end

--- Enters a state, and after `ms` without another change calls `later`.
---@private
---@param state "inactive"|"guarded"|"ready"|"deciding"
---@param ms? integer
---@param later? fun()
function Keys:set_state(state, ms, later)
  self.state, self.generation = state, self.generation + 1
  if state == "ready" then
    self.window:footer(self:footers())
  elseif state == "guarded" then
    self.typed = ""
    self.window:footer({ { { " ignoring keys for a moment ", "RuncodeMuted" } } })
  end
  if ms and later then
    local generation = self.generation
    -- Comparing times would mistake a stall of the editor for a pause. Keys typed in one are handled before a timer.
    vim.uv.update_time()
    vim.defer_fn(function()
      if generation == self.generation then
        later()
      end
    end, ms)
  end
end

--- Ignores keys until there is a pause.
---@private
function Keys:guard()
  self:set_state("guarded", GUARD_MS, function()
    if self.blocked and vim.fn.getchar(1) ~= 0 then
      return self:guard()
    end
    self:set_state("ready")
  end)
end

--- Starts taking keys.
---@param guarded boolean The person may not be expecting this prompt.
---@param interrupted? boolean It took the focus while they were at work.
function Keys:listen(guarded, interrupted)
  self.guarded, self.interrupted = guarded, interrupted or false
  if guarded then
    self:guard()
  else
    self:set_state("ready")
  end
end

--- Stops taking keys.
---@param hint? string How the person gets to answer.
function Keys:stop_listening(hint)
  self:set_state("inactive")
  if hint then
    self.window:footer({ { { " " .. hint .. " ", "RuncodeMuted" } } })
  end
end

---@param blocked boolean Whether the editor is in `run:wait()`.
function Keys:set_blocked(blocked)
  local changed = blocked ~= (self.blocked or false)
  self.blocked = blocked
  if changed and self.state == "ready" then
    self:set_state("ready")
  end
end

---@return boolean
function Keys:is_listening()
  return self.state ~= nil and self.state ~= "inactive"
end

--- At a prompt that asks for "yes", the person may type "no" and Enter. Refusing at the `n` would let the `o` open a
--- line in their buffer, so the refusal waits a moment for those keys.
---@private
---@param key string
---@return boolean taken
function Keys:follow_no(key)
  local function refuse()
    self.on_answer("refuse")
  end
  if key == "n" and self.state == "ready" then
    self.typed = "n"
    self:set_state("deciding", LONE_KEY_MS, refuse)
    return true
  elseif key == "o" and self.typed == "n" then
    self.typed = "no"
    self:set_state("deciding", 4 * LONE_KEY_MS, refuse)
    return true
  end
  local is_refusing = self.state == "deciding" and vim.startswith(self.typed, "n")
  -- After an interruption, any key but Enter shows that the `n` was part of other typing.
  if not is_refusing or (self.interrupted and key ~= "\r") then
    return false
  end
  refuse()
  if key ~= "\r" then
    vim.api.nvim_feedkeys(key, "it", false)
  end
  return true
end

--- Follows "yes" being typed out.
---@private
---@param key string
---@return boolean taken
function Keys:follow_yes(key)
  if key == "\r" and self.typed == "yes" then
    self.on_answer("run")
    return true
  elseif key == "y" then
    self.typed = key
  elseif self.typed ~= "" and vim.startswith("yes", self.typed .. key) then
    self.typed = self.typed .. key
  elseif key == vim.keycode("<BS>") then
    self.typed = self.typed:sub(1, -2)
  else
    -- A typo in the word must not be taken for `e` or `s`.
    local is_typo = self.typed ~= "" and ANSWERS[key] ~= "refuse"
    self.typed = ""
    self:set_state("ready")
    return is_typo
  end
  self:set_state("ready")
  return true
end

---@private
---@param answer string?
---@return boolean
function Keys:offers(answer)
  if answer == "always" then
    return self.prompt.can_repeat
  elseif answer == "remember" then
    return self.prompt.leading_words ~= nil
  elseif answer == "remember_program" then
    return self.prompt.program_words ~= nil
  elseif answer == "refuse_with" then
    return not self.blocked
  elseif answer == "details" then
    return #self.prompt.plan.argv > 0 and self.prompt.plan.kind == "code"
  elseif answer == "sandbox" then
    return self.prompt.can_sandbox
  elseif answer == "include_work" then
    return self.prompt.can_include
  elseif answer == "edit" then
    local plan = self.prompt.plan
    return not self.blocked and not self.prompt.host and not plan.batch and plan.inspection ~= "look"
  elseif answer == "values" then
    return self:offers("edit") and #values.parameters(self.prompt.plan) > 0
  end
  return answer ~= nil
end

---@param key string
function Keys:press(key)
  if self.state == "inactive" then
    if PASSED_THROUGH[key] then
      vim.api.nvim_feedkeys(key, "in", false)
    end
    return
  elseif self.guarded and vim.fn.reg_executing() ~= "" then
    -- A macro was not recorded with this prompt in mind.
    return self:guard()
  elseif self.prompt.verdict == "danger" and self:follow_no(key) then
    return
  elseif self.state ~= "ready" then
    return self:guard()
  elseif self.prompt.verdict == "danger" and self:follow_yes(key) then
    return
  end
  local answer = ANSWERS[key]
  if self:offers(answer) then
    if not self.interrupted then
      return self.on_answer(answer)
    end
    self:set_state("deciding", LONE_KEY_MS, function()
      self.on_answer(answer)
    end)
  elseif SCROLL[key] then
    vim.api.nvim_win_call(self.window.win, function()
      vim.cmd.normal({ SCROLL[key], bang = true, mods = { emsg_silent = true } })
    end)
    self.window:footer()
  elseif PASSED_THROUGH[key] and not self.blocked then
    vim.api.nvim_feedkeys(key, "in", false)
  elseif self.guarded then
    self:guard()
  end
end

return Keys
