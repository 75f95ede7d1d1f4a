local tools = require("tools")

local TITLE = "Warm Python round trip"
local CODE = "print(6 * 7)"
--- Has Jupyter's own client send each line of its input to ipykernel.
local KERNEL_LOOP = [[
import sys
from jupyter_client.manager import start_new_kernel
manager, client = start_new_kernel(kernel_name="python3")
for line in sys.stdin:
    client.execute_interactive(line, output_hook=lambda message: None)
    print(flush=True)
manager.shutdown_kernel(now=True)]]

---@param python string
---@return bench.Start
---@return fun() stop
local function start_kernel(python)
  local on_line
  local job = vim.fn.jobstart({ python, "-c", KERNEL_LOOP }, {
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
  if vim.system({ python, "-c", "import ipykernel" }):wait().code ~= 0 then
    return { { TITLE, tools.show(tools.interleave(20, { ours }, 50)[1]), "", "", "ipykernel is not installed" } }
  end
  local kernel, stop = start_kernel(python)
  -- In bursts, as a kernel goes on working after its reply, in the next call's time.
  local totals = tools.interleave(20, { ours, kernel }, 50)
  local alternating = tools.interleave(300, { ours, kernel })
  stop()
  local also = ("%.2f if they alternate call by call"):format(alternating[1] / alternating[2])
  return { tools.row(TITLE, totals[1], totals[2], "ipykernel", also) }
end
