-- Draws the colours of a program's output as highlights.
local M = { namespace = vim.api.nvim_create_namespace("runcode.colours") }

---@class runcode.Style
---@field foreground? integer One of a terminal's 256 colours.
---@field background? integer
---@field bold boolean
---@field italic boolean
---@field underline boolean

--- A coloured part of a line.
---@class runcode.StyledPart
---@field block integer From 0, among a frame's `blocks` and then its `partial`.
---@field line integer From 0.
---@field start integer
---@field end integer
---@field style runcode.Style

--- The first eight colours, where the colour scheme has no |terminal-config|.
local NAMED = { "Grey4", "Red", "Green", "Yellow", "Blue", "Magenta", "Cyan", "Grey3" }
--- Neovim has room for 20,000 groups in all.
local MAX_GROUPS = 2000

--- The style of each group that has been made.
---@type table<string, runcode.Style>
local defined, count = {}, 0

---@param index integer
---@param is_background boolean
---@return string
local function colour(index, is_background)
  if index < 16 then
    local is_light = (vim.o.background == "dark") ~= is_background
    return vim.g["terminal_color_" .. index] or (is_light and "NvimLight" or "NvimDark") .. NAMED[index % 8 + 1]
  elseif index >= 232 then
    return "#" .. ("%02x"):format(8 + 10 * (index - 232)):rep(3)
  end
  local function level(unit)
    local step = math.floor((index - 16) / unit) % 6
    return step > 0 and 55 + 40 * step or 0
  end
  return ("#%02x%02x%02x"):format(level(36), level(6), level(1))
end

---@param style runcode.Style
---@return string?
local function group_of(style)
  local fg, bg = style.foreground, style.background
  local marks = (style.bold and "B" or "") .. (style.italic and "I" or "") .. (style.underline and "U" or "")
  local name = ("RuncodeColour%s_%s%s"):format(fg or "", bg or "", marks)
  if not defined[name] and count < MAX_GROUPS then
    defined[name], count = style, count + 1
    local look = { ctermfg = fg, ctermbg = bg, bold = style.bold, italic = style.italic, underline = style.underline }
    look.fg, look.bg = fg and colour(fg, false), bg and colour(bg, true)
    -- The scheme's own colour may be no colour at all.
    pcall(vim.api.nvim_set_hl, 0, name, look)
  end
  return defined[name] and name or nil
end

---@param buf integer
---@param row integer From 0.
---@param parts runcode.StyledPart[]
function M.draw(buf, row, parts)
  for _, part in ipairs(parts) do
    -- Above the highlight of stderr.
    local options = { end_col = part["end"], hl_group = group_of(part.style), priority = 5000, strict = false }
    vim.api.nvim_buf_set_extmark(buf, M.namespace, row, part.start, options)
  end
end

vim.api.nvim_create_autocmd("ColorScheme", {
  group = vim.api.nvim_create_augroup("runcode.colours", {}),
  callback = function()
    local styles = defined
    defined, count = {}, 0
    vim.tbl_map(group_of, styles)
  end,
})

return M
