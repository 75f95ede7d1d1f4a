-- Does long work in slices, between which the editor redraws and reads keys.
local M = {}

--- Steps in one slice. A count and not a time, so that small work is always done at once.
local SLICE = 10000

---@type thread?
local working
local left = 0

--- Marks a small step of work. Outside `run` it does nothing.
function M.step()
  left = left - 1
  if left <= 0 and working and working == coroutine.running() then
    coroutine.yield()
  end
end

--- Starts `work` now, and gives `on_done` what pcall would.
---@param work fun(): any
---@param on_done fun(ok: boolean, value: any)
---@return fun() abandon
function M.run(work, on_done)
  local thread, wanted = coroutine.create(work), true
  local function go_on()
    if not wanted then
      return
    end
    working, left = thread, SLICE
    local ok, value = coroutine.resume(thread)
    working = nil
    if coroutine.status(thread) == "dead" then
      on_done(ok, value)
    else
      vim.defer_fn(go_on, 1)
    end
  end
  go_on()
  return function()
    wanted = false
  end
end

return M
