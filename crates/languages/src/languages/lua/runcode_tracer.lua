-- Counts the probes of tracing.rs, and records their first values. src/trace/mod.rs describes the file.
local fragment, previews, here = ...

local M = {}

local MAX_VALUES, MAX_FILE_BYTES = 5, 4 * 1024 * 1024
local LONG = { text = 1000, items = 100 }
--- How many `__index` tables are followed.
local MAX_INHERITED = 10

-- The code may replace these, as a mock does.
local open, getinfo, raw_metatable = io.open, debug.getinfo, debug.getmetatable
local compile = _G.loadstring or load

--- What the probes use. The names are short, as each statement has them. Under a probe's number it has how many hits
--- are left until `h` is due.
---@class runcode.driver.Probes
---@field w table<integer, integer?> How many more values each probe wants.
---@field v (fun(one: 1, ...): ...)[] For each probe a function that passes values on, as `select` does.
---@field counts integer[]
---@field gaps integer[]
---@field bytes integer

---@type runcode.driver.Probes?
local current

---@param name string
---@return string
local function read(name)
  local file = assert(open(here .. name, "rb"))
  local text = file:read("*a")
  file:close()
  return text
end

---@param run runcode.driver.Probes
---@param fields any[]
local function append(run, fields)
  local record = previews.record(fields)
  run.bytes = run.bytes + #record
  local file = run == current
    and (run.bytes < MAX_FILE_BYTES or fields[1] == "end")
    and open(here .. "runcode_trace", "ab")
  if file then
    file:write(record)
    file:close()
  end
end

---@param labels string[]
---@return string?
local function show(labels, ...)
  local texts = {}
  for index = 1, math.min(select("#", ...), LONG.items) do
    texts[index] = (labels[index] and labels[index] .. "=" or "") .. previews.preview((select(index, ...)), 0, LONG)
  end
  return texts[1] and table.concat(texts, labels[1] and " " or ", ")
end

--- What `owner[key]` gives, unless a function would have to be called for that.
local function raw_member(owner, key)
  for _ = 1, MAX_INHERITED do
    local found = type(owner) == "table" and rawget(owner, key) or nil
    owner = rawget(raw_metatable(owner) or {}, "__index")
    if found ~= nil or type(owner) ~= "table" then
      return found
    end
  end
end

--- For the function at `level`: a function to tail-call in place of `callee`, which gives the results to `keep`.
---
--- After a tail call the callee seems to have been called by the caller's caller. So the stand-in is compiled to have
--- that one's file, line and name for it, and errors read as they would.
---@param level integer
---@param callee any
---@param keep function
---@return function?
local function stand_in(level, callee, keep)
  local name, caller = getinfo(level + 1, "n").name, getinfo(level + 2, "Sl")
  if type(callee) ~= "function" or not caller or caller.currentline < 1 then
    return nil
  end
  name = name and name:match("^[%a_][%w_]*$") or "_"
  local text = ("local %s, __rc = ... return function(...) return __rc(1, %s(...)) end"):format(name, name)
  local make = compile(("\n"):rep(caller.currentline - 1) .. text, caller.source)
  local made = make and make(callee, keep)
  fragment.hidden[made or stand_in] = true
  return made
end

---@param size integer
---@return runcode.driver.Probes
local function new_probes(size)
  local run = { w = {}, v = {}, counts = {}, gaps = {}, bytes = 0 }

  --- Says whether the probe wants one more value, and counts that as taken.
  local function take(probe)
    local wanted = run.w[probe]
    if not wanted or wanted == 1 then
      run.w[probe], run.v[probe] = nil, select
    else
      run.w[probe] = wanted - 1
    end
    return wanted ~= nil
  end
  local function note(probe, text)
    if text then
      append(run, { "value", probe - 1, text })
    end
  end
  local function keeper(probe, is_taken)
    return function(_, ...)
      if is_taken or take(probe) then
        note(probe, show({}, ...))
      end
      return ...
    end
  end
  for probe = 1, size do
    run[probe], run.counts[probe], run.gaps[probe], run.w[probe], run.v[probe] = 1, 0, 1, MAX_VALUES, keeper(probe)
  end

  --- Called when a probe has used up its gap. The gap is 1 for the first hits, and while a probe that `reports` only
  --- after this call wants values. Then each new one is longer, so that this becomes rare.
  function run.h(probe, reports)
    local count = run.counts[probe] + run.gaps[probe]
    local gap = (count < MAX_VALUES or reports and run.w[probe]) and 1 or math.max(count, 15)
    run.counts[probe], run.gaps[probe], run[probe] = count, gap, gap
    if count == 1 or gap > 1 then
      append(run, { "count", probe - 1, ("%.0f"):format(count) })
    end
  end

  function run.n(probe, labels, ...)
    take(probe)
    note(probe, show(labels, ...))
  end

  --- After a call of `print`.
  function run.p(probe, _, ...)
    local text = fragment.printed
    fragment.printed = nil
    if take(probe) then
      note(probe, text and text:sub(1, LONG.text))
    end
    return ...
  end

  --- Before a call of `io.write`, with its arguments.
  function run.o(probe, _, ...)
    if take(probe) then
      local texts = { ... }
      for index = 1, select("#", ...) do
        texts[index] = type(texts[index]) == "string" and texts[index]:sub(1, LONG.text) or previews.plain(texts[index])
      end
      note(probe, (table.concat(texts):sub(1, LONG.text):gsub("\n$", "")))
    end
    return ...
  end

  --- Before a tail call of `value`, or of its member with these keys. It gives a stand-in, and that member's owner.
  function run.t(probe, value, ...)
    local owner
    for index = 1, select("#", ...) do
      owner, value = value, raw_member(value, (select(index, ...)))
    end
    return take(probe) and stand_in(2, value, keeper(probe, true)), owner
  end
  return run
end

--- Begins a run, and gives its code with the probes. It gives none if that is past one of Lua's limits.
---@param compile_fragment fun(text: string, valued: string?, name: string): function?
---@param name string
---@return function?
function M.start(compile_fragment, name)
  local valued = read("runcode_traced_valued")
  local text = read("runcode_traced")
  -- If the code with a value doesn't compile, the other would run and give none.
  local chunk = compile_fragment(valued ~= "" and valued or text, nil, name)
  if chunk then
    current = new_probes(select(2, read("runcode_trace"):match("\31([^\31]*)"):gsub("%S+", "")))
    package.loaded.runcode_probes = current
  end
  return chunk
end

--- The probes that stay in the run's functions then do nothing.
function M.finish()
  local run, counts = current, {}
  for probe = 1, run and #run.counts or 0 do
    ---@cast run -nil
    counts[probe] = ("%.0f"):format(run.counts[probe] + run.gaps[probe] - run[probe])
    run.w[probe], run.v[probe] = nil, select
  end
  if run then
    append(run, { "end", table.concat(counts, " ") })
  end
  current, package.loaded.runcode_probes = nil, nil
end

function M.finish_at_exit()
  local exit = os.exit
  rawset(os, "exit", function(...)
    M.finish()
    return exit(...)
  end)
end

return M
