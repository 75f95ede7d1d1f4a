local tools = require("tools")

---@return string[][]
return function()
  for folder = 1, 200 do
    vim.fn.mkdir("src/" .. folder, "p")
    for file = 1, 50 do
      vim.fn.writefile({ ("line %d %d "):format(folder, file):rep(100) }, ("src/%d/%d.txt"):format(folder, file), "S")
    end
  end
  local command = "echo more >> src/1/1.txt"
  local with = tools.ours({ command = command, snapshot = true })
  local first = tools.time(with)
  local totals = tools.interleave(15, { with, tools.ours({ command = command }) })
  local also = ("adds %s; the first takes %s"):format(tools.show(totals[1] - totals[2]), tools.show(first))
  return {
    { "A later snapshot of 10,000 files", tools.show(totals[1]), tools.show(totals[2]) .. ", no snapshot", "", also },
  }
end
