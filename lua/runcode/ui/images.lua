-- Shows pictures in a buffer through an image plugin, if the person has one.
local M = {}

--- More pictures than this are only listed.
local MAX_SHOWN = 8
--- How often, and how many times, a viewer is checked for having failed.
local CHECK_MS, FAILURE_CHECKS = 100, 100
--- The code that |vim.system()| gives when a wait has run out.
local TIMED_OUT = 124

---@alias runcode.ImagePlugin fun(buf: integer, row: integer, path: string): fun()?

---@type runcode.ImagePlugin[]
local PLUGINS = {
  -- snacks.nvim
  function(buf, row, path)
    local image = rawget(_G, "Snacks").image
    if image.supports(path) then
      local placed = image.placement.new(buf, path, { pos = { row, 0 }, inline = true, auto_resize = true })
      return function()
        placed:close()
      end
    end
  end,
  -- image.nvim
  function(buf, row, path)
    local win = vim.fn.win_findbuf(buf)[1]
    local options = { window = win, buffer = buf, x = 0, y = row - 1, inline = true, with_virtual_padding = true }
    local image = win and require("image").from_file(path, options)
    if image then
      image:render()
      return function()
        image:clear()
      end
    end
  end,
}

--- Shows each picture under its row, from 1. A plugin that is missing or fails is skipped.
---@param buf integer
---@param pictures { path: string, row: integer }[]
---@return fun() remove
function M.show(buf, pictures)
  local removers = {}
  for _, picture in ipairs(vim.list_slice(pictures, 1, MAX_SHOWN)) do
    for _, show_with in ipairs(PLUGINS) do
      local ok, remover = pcall(show_with, buf, picture.row, picture.path)
      if ok and remover then
        removers[#removers + 1] = remover
        break
      end
    end
  end
  return function()
    vim.tbl_map(pcall, removers)
    removers = {}
  end
end

--- Opens a picture with the system's viewer.
---@param path string
function M.open(path)
  local function complaint(why)
    return ("no viewer opened the picture: install one, or snacks.nvim; %s; it is %s"):format(why, path)
  end
  if vim.fn.filereadable(path) == 0 then
    error("the picture is gone: run the code again", 0)
  end
  local viewer, problem = vim.ui.open(path)
  if problem then
    error(complaint(problem), 0)
  elseif type(viewer) ~= "table" or not viewer.is_closing then
    return
  end
  -- A viewer that works may stay for as long as the picture is open, so this does not wait for it.
  local checks_left = FAILURE_CHECKS
  local function check()
    checks_left = checks_left - 1
    if not viewer:is_closing() then
      return checks_left > 0 and vim.defer_fn(check, CHECK_MS)
    end
    -- A viewer that has handed the picture on may have left its output open.
    local code = (viewer:wait(CHECK_MS) or { code = 0 }).code
    if code ~= 0 and code ~= TIMED_OUT then
      require("runcode.ui.message").error(complaint(("%s exited with %d"):format((viewer.cmd or { "it" })[1], code)))
    end
  end
  vim.defer_fn(check, CHECK_MS)
end

return M
