-- What the cases share. A case runs in a coroutine, so that the editor's own loop goes on.
local M = {}

---@alias bench.Start fun(done: fun())

---@return number
function M.now()
  return vim.uv.hrtime() / 1e6
end

--- The milliseconds from calling `start` until it calls back, and until it returns.
---@param start bench.Start
---@return number total
---@return number call
function M.time(start)
  local waiting, began, ended = coroutine.running(), M.now(), 0
  start(function()
    ended = M.now()
    -- Through a timer, so that each measurement begins in a fresh turn of the loop.
    vim.defer_fn(function()
      coroutine.resume(waiting)
    end, 0)
  end)
  local returned = M.now()
  coroutine.yield()
  return ended - began, returned - began
end

---@param values number[]
---@return number
function M.median(values)
  table.sort(values)
  return values[math.ceil(#values / 2)]
end

--- Times the starts in turn, after a round to warm up, and gives the medians of `M.time`.
---@param rounds integer
---@param starts bench.Start[]
---@param burst? integer How many times each runs in its turn. Default: 1.
---@return number[] totals
---@return number[] calls
function M.interleave(rounds, starts, burst)
  local totals, calls = {}, {}
  for round = 0, rounds do
    for index, start in ipairs(starts) do
      totals[index], calls[index] = totals[index] or {}, calls[index] or {}
      for _ = 1, burst or 1 do
        local total, call = M.time(start)
        if round > 0 then
          table.insert(totals[index], total)
          table.insert(calls[index], call)
        end
      end
    end
  end
  return vim.tbl_map(M.median, totals), vim.tbl_map(M.median, calls)
end

---@type fun(problem: string)
local give_up

--- A run that must succeed.
---@param request runcode.Request
---@return bench.Start
function M.ours(request)
  request.confirm = false
  local execute = require("runcode")[request.code and "execute_code" or "execute_command"]
  return function(done)
    execute(request, function(result)
      done()
      if result.status ~= "ok" then
        give_up(result.message .. "\n" .. result.stderr)
      end
    end)
  end
end

---@param argv string[]
---@param options? table
---@return bench.Start
function M.system(argv, options)
  return function(done)
    vim.system(argv, options, function(exit)
      done()
      if exit.code ~= 0 then
        vim.schedule_wrap(give_up)(argv[1] .. ": " .. tostring(exit.stderr))
      end
    end)
  end
end

--- The milliseconds for which the editor's own thread has run. Before Neovim 0.11, all of its threads.
---@return number
local function worked()
  local used = assert((vim.uv.getrusage_thread or vim.uv.getrusage)())
  return (used.utime.sec + used.stime.sec) * 1e3 + (used.utime.usec + used.stime.usec) / 1e3
end

--- Runs `work`, and gives the longest time for which the main loop took no turn, the most that the
--- editor's resident memory grew, in MiB, and the longest that it worked without a turn.
---@param work fun()
---@return number stall
---@return number memory
---@return number busy
function M.watch(work)
  collectgarbage()
  local timer, last, stall = assert(vim.uv.new_timer()), M.now(), 0
  local so_far, busy = worked(), 0
  local before, peak = vim.uv.resident_set_memory(), 0
  timer:start(1, 1, function()
    stall, last = math.max(stall, M.now() - last), M.now()
    busy, so_far = math.max(busy, worked() - so_far), worked()
    peak = math.max(peak, vim.uv.resident_set_memory() - before)
  end)
  work()
  timer:close()
  return stall, peak / 2 ^ 20, busy
end

local LINES = {
  ["short lines"] = "processed item 12345 of the batch\n",
  ["one line"] = "processed item 12345 of the batch ",
  colour = "\27[32mok\27[0m item \27[1;34m12345\27[0m of the batch\n",
}

--- A command that writes this many MiB, as fast as `cat` can.
---@param kind string
---@param mebibytes integer
---@return string
function M.flood(kind, mebibytes)
  local size = math.min(mebibytes, 16)
  local name, line = "flood" .. size, LINES[kind]
  local file = assert(io.open(name, "wb"))
  file:write(line:rep(math.ceil(size * 2 ^ 20 / #line)))
  file:close()
  return "cat" .. (" " .. name):rep(mebibytes / size)
end

---@param ms number
---@return string
function M.show(ms)
  return ms >= 1000 and ("%.2f s"):format(ms / 1000) or (ms >= 100 and "%.0f ms" or "%.2f ms"):format(ms)
end

---@param work string
---@param ours number
---@param baseline number
---@param baseline_name string
---@param also? string
---@return string[]
function M.row(work, ours, baseline, baseline_name, also)
  return { work, M.show(ours), M.show(baseline) .. ", " .. baseline_name, ("%.2f"):format(ours / baseline), also or "" }
end

--- Runs a case, writes its rows to the report, and quits.
---@param name string
---@param variant string
---@param report string
function M.main(name, variant, report)
  ---@param outcome table
  local function finish(outcome)
    vim.fn.writefile({ vim.json.encode(outcome) }, report)
    vim.cmd("qall!")
  end
  give_up = function(problem)
    finish({ problem = problem })
  end
  local case = coroutine.wrap(function()
    local ok, rows = xpcall(function()
      return require("cases." .. name)(variant)
    end, debug.traceback)
    finish(ok and { rows = rows } or { problem = rows })
  end)
  -- Once the terminal has been set up.
  vim.defer_fn(case, 300)
end

return M
