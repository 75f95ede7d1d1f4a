local tools = require("tools")

---@param variant string
---@return string[][]
return function(variant)
  local heap = {}
  for index = 1, variant == "heap" and 1024 or 0 do
    heap[index] = index .. ("x"):rep(2 ^ 20)
  end
  local starts = { tools.ours({ command = "true" }), tools.system({ "/bin/sh", "-c", "true" }) }
  local totals, calls = tools.interleave(#heap > 0 and 100 or 1000, starts)
  local also = ("the call returns in %s; the baseline's in %s"):format(tools.show(calls[1]), tools.show(calls[2]))
  local work = #heap > 0 and "The same with a 1 GiB Lua heap" or "`sh -c true`, call to callback"
  return { tools.row(work, totals[1], totals[2], "`vim.system`", also) }
end
