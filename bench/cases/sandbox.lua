local tools = require("tools")

---@return string[][]
return function()
  if vim.fn.executable("bwrap") == 0 then
    return { { "A sandboxed `true`", "skipped", "", "", "bubblewrap is not installed" } }
  end
  local bare = vim.split("bwrap --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp --unshare-all /bin/sh -c true", " ")
  local totals = tools.interleave(300, { tools.ours({ command = "true", sandbox = true }), tools.system(bare) })
  return { tools.row("A sandboxed `true`", totals[1], totals[2], "bare bubblewrap") }
end
