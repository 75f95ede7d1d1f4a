-- The same work at a usual size and at ten times that.
local tools = require("tools")

---@type table<string, { usual: integer, unit: string, make: fun(size: integer): bench.Start }>
local WORK = {
  snippet = {
    usual = 5000,
    unit = "indented lines of Python",
    make = function(size)
      return tools.ours({ code = "    total = 0\n" .. ("    total += len('a # string')  # note\n"):rep(size) })
    end,
  },
  output = {
    usual = 16,
    unit = "MiB of coloured output, cleaned for `on_output`",
    make = function(size)
      return tools.ours({ command = tools.flood("colour", size), on_output = function() end })
    end,
  },
  history = {
    usual = 1000,
    unit = "runs into a history of that size",
    make = function(size)
      local run = tools.ours({ command = "true" })
      return function(done)
        require("runcode").setup({ history = { max_entries = size } })
        local left = size
        local function step()
          left = left - 1
          return left < 0 and done() or left >= 0 and run(step)
        end
        step()
      end
    end,
  },
  runs = {
    usual = 100,
    unit = "runs at once",
    make = function(size)
      local run = tools.ours({ command = "echo hello" })
      return function(done)
        local left = size
        for _ = 1, size do
          run(function()
            left = left - 1
            return left == 0 and done()
          end)
        end
      end
    end,
  },
}

---@param name string
---@return string[][]
return function(name)
  local work, starts, memory = WORK[name], {}, {}
  tools.time(tools.ours({ command = "true" }))
  for index, size in ipairs({ work.usual, 10 * work.usual }) do
    starts[index] = work.make(size)
    memory[index] = select(
      2,
      tools.watch(function()
        tools.time(starts[index])
      end)
    )
  end
  local totals = tools.interleave(name == "history" and 1 or 5, starts)
  local also = ("+%.0f MiB; a tenth, +%.0f MiB"):format(memory[2], memory[1])
  return { tools.row(("%d %s"):format(10 * work.usual, work.unit), totals[2], totals[1], "a tenth of it", also) }
end
