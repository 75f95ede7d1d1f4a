local tools = require("tools")

local CODE = "print(6 * 7)"
local PIPE_LOOP = "import sys\nspace = {}\nfor line in sys.stdin: exec(line, space); sys.stdout.flush()"
--- The same loop around Jupyter's own client, which talks to ipykernel.
local KERNEL_LOOP = [[
import sys
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel(kernel_name="python3")
for line in sys.stdin:
    client.execute_interactive(line, output_hook=lambda message: None)
    print(flush=True)
manager.shutdown_kernel(now=True)]]

---@param python string
---@param loop string
---@return bench.Start
---@return fun() stop
local function line_server(python, loop)
  local on_line
  local job = vim.fn.jobstart({ python, "-c", loop }, {
    on_stdout = function(_, lines)
      if #lines > 1 then
        on_line()
      end
    end,
  })
  return function(done)
    on_line = done
    vim.fn.chansend(job, CODE .. "\n")
  end, function()
    vim.fn.chanclose(job, "stdin")
    vim.fn.jobwait({ job })
  end
end

---@return string[][]
return function()
  local python = vim.env.RUNCODE_TEST_PYTHON or vim.fn.exepath("python3")
  vim.env.PATH = vim.fs.dirname(python) .. ":" .. vim.env.PATH
  local ours = tools.ours({ code = CODE, session = "bench" })
  local pipe, stop = line_server(python, PIPE_LOOP)
  local has_kernel = vim.system({ python, "-c", "import ipykernel" }):wait().code == 0
  local kernel, stop_kernel
  if has_kernel then
    kernel, stop_kernel = line_server(python, KERNEL_LOOP)
  end
  -- In bursts, as a kernel goes on working after its reply, in the next call's time.
  local totals = tools.interleave(20, { ours, pipe, kernel }, 50)
  stop()
  local rows = { tools.row("Warm Python round trip", totals[1], totals[2], "a pipe loop") }
  if not kernel then
    rows[1][5] = "ipykernel is not installed"
    return rows
  end
  local alternating = tools.interleave(300, { ours, kernel })
  local also = ("%.2f if they alternate call by call"):format(alternating[1] / alternating[2])
  rows[2] = tools.row("The same", totals[1], totals[3], "ipykernel", also)
  stop_kernel()
  return rows
end
