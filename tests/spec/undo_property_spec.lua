-- Random runs, saves, kills and undos. Each write is a line of its own, and each line must afterwards be in the
-- project or the trash, unless a run destroyed it and no undo took that back. A seed decides all but the timing.
local t = require("support")
local u = require("support.undo")

local SEED = tonumber(vim.env.RUNCODE_STRESS_SEED) or 1
local UNDOS = tonumber(vim.env.RUNCODE_UNDO_ROUNDS) or 25

local NAMES = { "a", "A", "Readme.md", "README.md", "\195\169", "e\204\129", "d", "D", "d/x", "D/X", "d/e/y", "x.csv" }
-- 1 and 2 stand for names, and 3 for a new line.
local COMMANDS = {
  "echo 3 >1",
  "echo 3 >1",
  "echo 3 >>1",
  "mkdir -p $(dirname 1) && echo 3 >1",
  "rm -r 1",
  "rm -r 1; mkdir 1 && echo 3 >1/x",
  "rm -r 1; echo 3 >1",
  "mv 1 moved && mv moved 2",
  "mv 1 moved && mv moved 2",
  "cat x.csv >1 && rm x.csv; echo 3 >x.csv",
  "ln -s a 1",
  "ln 1 2",
  "chmod 700 1",
  "for n in x y z; do for m in x y z; do echo 3 >many$n$m; done; done",
}

local function lines_in(files, found)
  found = found or {}
  for _, text in pairs(files) do
    for line in text:gmatch("line%d+") do
      found[line] = true
    end
  end
  return found
end

-- The files that a snapshot sees.
local function seen(files)
  return vim.iter(pairs(files)):fold({}, function(kept, name, text)
    kept[name] = not name:find("x.csv", 1, true) and text or nil
    return kept
  end)
end

local function exercise(project, seed)
  math.randomseed(seed)
  local count, log = 0, { "seed " .. seed }
  local function pick(list)
    return list[math.random(#list)]
  end
  local function new_line()
    count = count + 1
    return "line" .. count
  end
  project({ [".gitignore"] = "*.csv", a = new_line(), ["Readme.md"] = new_line(), ["x.csv"] = new_line() })
  local state = t.project()
  local trash = state .. "/nvim/runcode/trash"
  vim.fn.mkdir(trash .. "/unfinished", "p")
  local lua, job = u.editor(state)
  local owed, runs, outcomes = lines_in(u.state()), {}, { whole = 0, killed = 0 }

  local function run()
    local commands = {}
    for index = 1, math.random(2, 6) do
      local words = { ["1"] = pick(NAMES), ["2"] = pick(NAMES), ["3"] = new_line() }
      commands[index] = pick(COMMANDS):gsub("%f[%d][123]%f[%D]", words)
    end
    log[#log + 1] = table.concat(commands, "; ")
    local before, result = u.state(), lua("run(...)", log[#log])
    local after = u.state()
    local lines = lines_in(after)
    for line in pairs(lines_in(before)) do
      owed[line] = lines[line]
    end
    lines_in(after, owed)
    runs[#runs + 1] = { id = result.id, before = seen(before), after = after, warned = result.warnings ~= nil }
  end

  -- Gives whether the undo went ahead, and whether a file was saved.
  local function undo(id)
    local event, percent = pick({ "nothing", "save", "kill", "save and kill" }), math.random(16, 95)
    local name, line = pick(NAMES), new_line()
    log[#log + 1] = ("undo %d, with %s of %s at %d%%"):format(id, event, name, percent)
    local receipt = state .. "/" .. line
    local code = [[(function(id, percent, event, name, line, receipt)
      return during_undo(id, percent, function()
        local file = event:find("save") and io.open(name, "a")
        if file and file:write("\n", line, "\n") and file:close() then
          io.open(receipt, "w"):close()
        end
        if event:find("kill") then
          die()
        end
      end)
    end)(...)]]
    local alive, undone = pcall(lua, code, id, percent, event, name, line, receipt)
    local saved = t.read(receipt) ~= nil
    owed[line] = saved or nil
    if not alive then
      t.eq(vim.fn.jobwait({ job }, t.timeout_ms)[1] ~= -1, true, undone)
      lua, job = u.editor(state)
      t.wait_for(function()
        return #vim.fn.readdir(trash .. "/unfinished") == 0
      end, "the next editor to finish the undo")
      runs, outcomes.killed = {}, outcomes.killed + 1
    end
    return not alive or not undone.problem, saved
  end

  for _ = 1, UNDOS do
    for _ = 1, math.random(#runs > 0 and 0 or 1, 2) do
      run()
    end
    -- Mostly the latest run, as an earlier one is usually refused.
    local chosen = table.remove(runs, math.random(5) == 1 and math.random(#runs) or #runs)
    local is_fresh = vim.deep_equal(u.state(), chosen.after)
    local went_ahead, saved = undo(chosen.id)
    local files, story = u.state(), table.concat(log, "\n")
    if is_fresh and not chosen.warned then
      t.ok(went_ahead, story)
      lines_in(chosen.before, owed)
      if not saved then
        t.eq(seen(files), chosen.before, story)
        outcomes.whole = outcomes.whole + 1
      end
    end
    local present = lines_in(u.state(trash), lines_in(files))
    for line in pairs(owed) do
      t.ok(present[line], ("%s is lost after\n%s"):format(line, story))
    end
    t.lacks(table.concat(vim.tbl_keys(files), " "), ".runcode-", story)
  end
  t.ok(outcomes.whole > 0 and outcomes.killed > 0, vim.inspect(outcomes))
end

t.test("no content is lost", function()
  exercise(u.project, SEED)
end)

t.test("no content is lost with the trash on another disk", function()
  exercise(u.distant_project, SEED + 1)
end)

t.test("no content is lost on a disk that ignores case", function()
  exercise(u.folding_project, SEED + 2)
end)
