-- Turns the keys pressed at one prompt into an answer, and tells an answer from typing that was meant for elsewhere.
local values = require("runcode.ui.values")
local windows = require("runcode.ui.windows")

--- A guarded prompt ignores keys until it has had none for this long.
local GUARD_MS = 300
--- After interrupting the person, an answer counts only if no key follows this soon: "and" is a word, not `a`.
local LONE_KEY_MS = 250

--- Where the footer has no room to explain every key, it explains so many.
local NAMED_KEYS = 4

local ANSWERS = { y = "run", a = "always", s = "sandbox", e = "edit", n = "refuse", q = "refuse" }
ANSWERS.c, ANSWERS.v = "include_work", "values"
ANSWERS[vim.keycode("<Esc>")], ANSWERS[vim.keycode("<C-c>")] = "refuse", "refuse"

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
local PASSED = { [":"] = true, Z = true, [vim.keycode("<C-w>")] = true }

---@class runcode.PromptKeys
---@field private prompt runcode.Prompt
---@field private window runcode.PromptWindow
---@field private on_answer fun(answer: string)
---@field private state "away"|"guarded"|"ready"|"deciding"
---@field private guarded boolean
---@field private wary boolean
---@field private word string How much of "yes" has been typed.
---@field private epoch integer Counts changes of state, so that a timer knows when it is out of date.
---@field private blocked? boolean The editor is in `run:wait()`, where nothing can be edited.
local Keys = {}
Keys.__index = Keys

--- Maps every key of the window's buffer, so that no mapping of the person's acts there.
---@param prompt runcode.Prompt
---@param window runcode.PromptWindow
---@param on_answer fun(answer: string)
---@return runcode.PromptKeys
function Keys.attach(prompt, window, on_answer)
  local self = setmetatable({ prompt = prompt, window = window, on_answer = on_answer, word = "", epoch = 0 }, Keys)
  local keys = vim.list_extend(vim.tbl_keys(SCROLL), { vim.keycode("<BS>"), vim.keycode("<Del>") })
  for byte = 1, 126 do
    -- CTRL-\ stays, for CTRL-\ CTRL-N.
    keys[#keys + 1] = byte ~= 28 and string.char(byte) or nil
  end
  for _, key in ipairs(keys) do
    vim.keymap.set("n", vim.fn.keytrans(key), function()
      self:block(false)
      self:press(key)
    end, { buffer = window.buf, nowait = true })
  end
  return self
end

---@private
---@return runcode.Chunk[][]
function Keys:footers()
  local danger = self.prompt.verdict == "danger"
  local keys = { not danger and { "y", "run" } or nil }
  keys[#keys + 1] = { "n", "refuse" }
  keys[#keys + 1] = self:offers("include_work") and { "c", "add work" } or nil
  keys[#keys + 1] = self:offers("values") and { "v", "value" } or nil
  keys[#keys + 1] = not danger and { "a", "always" } or nil
  keys[#keys + 1] = not self.blocked and { "e", "edit" } or nil
  keys[#keys + 1] = self.prompt.can_sandbox and { "s", "sandbox" } or nil
  local letters = vim.tbl_map(function(key)
    return { key[1] }
  end, keys)
  local function with(start, hints)
    return vim.list_extend({ danger and { start .. self.word .. "_ ", "RuncodeDanger" } or nil }, windows.hints(hints))
  end
  return {
    with(" type yes and Enter to run: ", keys),
    with(" type yes: ", keys),
    with(" type yes: ", vim.list_extend(vim.list_slice(keys, 1, NAMED_KEYS), letters, NAMED_KEYS + 1)),
    with(" yes? ", letters),
    with("yes? ", {}),
  }
end

--- Enters a state, and after `ms` without another change calls `later`.
---@private
---@param state "away"|"guarded"|"ready"|"deciding"
---@param ms? integer
---@param later? fun()
function Keys:enter(state, ms, later)
  self.state, self.epoch = state, self.epoch + 1
  if state == "ready" then
    self.window:footer(self:footers())
  elseif state == "guarded" then
    self.word = ""
    self.window:footer({ { { " ignoring keys for a moment ", "RuncodeMuted" } } })
  end
  if ms and later then
    local epoch = self.epoch
    -- A timer, not a clock: keys typed while the editor was stalled are handled before it fires.
    vim.uv.update_time()
    vim.defer_fn(function()
      if epoch == self.epoch then
        later()
      end
    end, ms)
  end
end

---@private
function Keys:guard()
  self:enter("guarded", GUARD_MS, function()
    if self.blocked and vim.fn.getchar(1) ~= 0 then
      return self:guard()
    end
    self:enter("ready")
  end)
end

--- Starts taking keys.
---@param guarded boolean The person may not be expecting this prompt.
---@param wary? boolean And they were interrupted.
function Keys:listen(guarded, wary)
  self.guarded, self.wary = guarded, wary or false
  if guarded then
    self:guard()
  else
    self:enter("ready")
  end
end

--- Stops taking keys.
---@param hint? string How the person gets to answer.
function Keys:rest(hint)
  self:enter("away")
  if hint then
    self.window:footer({ { { " " .. hint .. " ", "RuncodeMuted" } } })
  end
end

---@param blocked boolean
function Keys:block(blocked)
  local changed = blocked ~= (self.blocked or false)
  self.blocked = blocked
  if changed and self.state == "ready" then
    self:enter("ready")
  end
end

---@return boolean
function Keys:is_listening()
  return self.state ~= nil and self.state ~= "away"
end

--- Takes the rest of a typed-out "no", which would open a line in the person's buffer.
---@private
---@param key string
---@return boolean taken
function Keys:decline(key)
  local function refuse()
    self.on_answer("refuse")
  end
  if (key == "n" and self.state == "ready") or (key == "o" and self.word == "n") then
    self.word = key == "n" and key or "no"
    self:enter("deciding", key == "n" and LONE_KEY_MS or 4 * LONE_KEY_MS, refuse)
  elseif self.state ~= "deciding" or not self.word:find("^n") or (self.wary and key ~= "\r") then
    return false
  else
    refuse()
    vim.api.nvim_feedkeys(key == "\r" and "" or key, "it", false)
  end
  return true
end

--- Follows "yes" being typed out.
---@private
---@param key string
---@return boolean taken
function Keys:spell(key)
  if key == "\r" and self.word == "yes" then
    self.on_answer("run")
    return true
  elseif key == "y" then
    self.word = key
  elseif self.word ~= "" and vim.startswith("yes", self.word .. key) then
    self.word = self.word .. key
  elseif key == vim.keycode("<BS>") then
    self.word = self.word:sub(1, -2)
  else
    -- A slip in the word must not be taken for `e` or `s`.
    local slip = self.word ~= "" and ANSWERS[key] ~= "refuse"
    self.word = ""
    self:enter("ready")
    return slip
  end
  self:enter("ready")
  return true
end

---@private
---@param answer string?
---@return boolean
function Keys:offers(answer)
  return answer ~= nil
    and not (answer == "always" and self.prompt.verdict == "danger")
    and not (answer == "sandbox" and not self.prompt.can_sandbox)
    and not (answer == "edit" and self.blocked)
    and not (answer == "include_work" and not self.prompt.can_include)
    and not (answer == "values" and (self.blocked or not values.parameters(self.prompt.plan)[1]))
end

---@param key string
function Keys:press(key)
  if self.state == "away" then
    return PASSED[key] and vim.api.nvim_feedkeys(key, "in", false) or nil
  elseif self.guarded and vim.fn.reg_executing() ~= "" then
    return self:guard()
  elseif self.prompt.verdict == "danger" and self:decline(key) then
    return
  elseif self.state ~= "ready" then
    return self:guard()
  elseif self.prompt.verdict == "danger" and self:spell(key) then
    return
  end
  local answer = ANSWERS[key]
  if self:offers(answer) then
    if not self.wary then
      return self.on_answer(answer)
    end
    self:enter("deciding", LONE_KEY_MS, function()
      self.on_answer(answer)
    end)
  elseif SCROLL[key] then
    vim.api.nvim_win_call(self.window.win, function()
      vim.cmd.normal({ SCROLL[key], bang = true, mods = { emsg_silent = true } })
    end)
    self.window:footer()
  elseif PASSED[key] and not self.blocked then
    vim.api.nvim_feedkeys(key, "in", false)
  elseif self.guarded then
    self:guard()
  end
end

return Keys
