-- Undo destroys nothing: its trash, odd and full disks, closed folders, and editors that end during one.
local t = require("support")
local u = require("support.undo")
local undo = require("runcode").undo

local function removed(name)
  return t.read(u.last_trash() .. "/removed/" .. name)
end

for disk, project in vim.spairs({ ["the same disk"] = u.project, ["another disk"] = u.distant_project }) do
  t.test("the only copy of an ignored file goes to the trash, on " .. disk, function()
    t.need("gzip")
    project({ [".gitignore"] = "*.csv", ["x.csv"] = "x", ["z.csv"] = "a" })
    local result = u.run("gzip x.csv; mv z.csv y; sed s/a/b/ y >y.txt; rm y")
    t.eq(result.warnings, { "undo can't bring back ignored files that are gone: x.csv, z.csv" })
    t.eq(undo(result.id), { "x.csv.gz", "y.txt" })
    t.matches(removed("y.txt"), "^b")
    t.eq(vim.system({ "gzip", "-d" }, { stdin = removed("x.csv.gz") }):wait().stdout, "x")
    t.eq(vim.fn.getfperm(vim.fs.dirname(u.last_trash())), "rwx------")
  end)

  t.test("links, hard links, pipes and swapped types go to the trash, on " .. disk, function()
    project({ file = "f", ["dir/in"] = "i", pipe = "p", one = "1" }, "ln one two; ln -s file link; chmod 400 file")
    u.round_trip(
      [[rm -rf file dir pipe link; mkdir file; echo y >file/y; echo z >dir; mkfifo pipe; ln -s dir link
        echo 2 >one; ln one three]],
      { "dir", "dir/in", "file", "file/y", "link", "one", "pipe", "three", "two" }
    )
    t.eq({ removed("file/y"), removed("dir"), removed("three") }, { "y\n", "z\n", "2\n" })
    t.eq(vim.uv.fs_readlink(u.last_trash() .. "/removed/link"), "dir")
  end)

  t.test("what a run did in a folder that it then closed is undone, on " .. disk, function()
    u.not_as_root()
    project({ ["d/a"] = "1", ["d/e/b"] = "1", c = "1" })
    u.round_trip("echo 2 >d/a; chmod 000 d", { "d/a" })
    u.round_trip("echo 2 >d/e/b; chmod 400 d/e; mkdir m; echo 2 >m/n; chmod 0 d m", { "d/e/b", "m/n" })
    u.round_trip("echo secret >c; chmod 0 c", { "c" })
    u.sh("chmod u+r " .. u.last_trash() .. "/removed/c")
    t.eq(removed("c"), "secret\n")

    local id = u.run("echo 2 >d/a; echo 2 >c; chmod 000 d").id
    t.eq(vim.fn.getfperm("d"), "---------")
    t.write("c", "3")
    t.raises(function()
      undo(id)
    end, "c changed after the run")
    t.eq(vim.fn.getfperm("d"), "---------")

    local result = u.run("chmod 700 d; echo 3 >d/a; chmod 000 d")
    u.sh("chmod 700 d")
    t.matches(result.warnings[1], "unreadable.*: d$")
  end)
end

t.test("a file that was moved in from another disk goes to the trash", function()
  local far = u.distant_project({ only = "copy" })
  u.project()
  t.eq(undo(u.run(("mv %s/only ."):format(far)).id), { "only" })
  t.eq(removed("only"), "copy")
end)

t.test("a change of spelling is undone on a disk that ignores case and Unicode form", function()
  local composed, decomposed = "\195\169", "e\204\129"
  u.folding_project({ ["Readme.md"] = "r", ["Src/a"] = "a", [composed] = "e", [".gitignore"] = "*.o" })
  t.eq(t.read("README.MD"), "r")
  u.round_trip("mv Readme.md t; mv t README.md", { "README.md", "Readme.md" })
  u.round_trip("mv Readme.md t; mv t README.md; echo more >>README.md", { "README.md", "Readme.md" })
  t.eq(removed("README.md"), "rmore\n")
  u.round_trip(("mv %s t; mv t %s"):format(composed, decomposed), { decomposed, composed })
  u.round_trip("rm -r Src; echo f >src", { "Src/a", "src" })
  u.round_trip("mv Src t; mv t src", { "Src/a", "src/a" })
  t.write("Src/a.o", "ignored")
  u.round_trip("mv Src t; mv t src", { "Src/a", "src/a" })

  local id = u.run("rm Readme.md").id
  t.write("README.md", "mine")
  u.refuses(id, "Readme.md is in the way")
end)

t.test("a trash that can't be written stops the undo", function()
  u.project({ a = "old" })
  local state = t.project({ ["nvim/runcode/trash"] = "a file" })
  local lua = u.editor(state)
  local id = lua("run('echo new >a').id")
  t.contains(lua("select(2, pcall(require('runcode').undo, ...))", id), "was not undone: the trash can't be written")
  t.eq(t.read("a"), "new\n")
  os.remove(state .. "/nvim/runcode/trash")
  t.eq({ lua("require('runcode').undo(...)", id), t.read("a") }, { { "a" }, "old" })
end)

t.test("a full disk stops the undo before it changes anything", function()
  t.need("bwrap")
  for _, full in ipairs({ "trash", "project" }) do
    local root, state = u.project(), t.project()
    local small = full == "trash" and state or root
    local lua =
      u.editor(state, { "bwrap", "--dev-bind", "/", "/", "--size", "3000000", "--tmpfs", small, "--chdir", root })
    local function sh(command)
      return lua("vim.fn.system(...)", command)
    end
    sh("echo old >a; head -c 1000000 /dev/zero >b")
    local id = lua("run('echo new >a; rm b; head -c 500000 /dev/zero >c').id")
    sh(("head -c 2300000 /dev/zero >%s/filler"):format(small))
    t.contains(lua("select(2, pcall(require('runcode').undo, ...))", id), ("the %s's disk is full"):format(full))
    t.eq(sh(("rm %s/filler; ls -A; cat a"):format(small)), "a\nc\nnew\n")
    t.eq(lua("require('runcode').undo(...)", id), { "a", "b", "c" })
  end
end)

t.test("an undo that is larger than the trash is kept, and says for how long", function()
  u.project({ a = "old" })
  local lua = u.editor(t.project())
  lua("run('truncate -s 2G a').id")
  lua("vim.cmd('RunCode! undo')")
  local trash = t.wait_for(function()
    return table.concat(lua("said")):match("undid run 1: 1 file; too large to keep past a day: (.*)")
  end)
  t.eq({ t.read("a"), vim.fn.getfsize(vim.fs.normalize(trash) .. "/removed/a") }, { "old", 2 ^ 31 })
end)

t.test("the trash is pruned when the engine starts", function()
  u.project()
  local state = t.project({ ["nvim/runcode/trash/old/removed/a"] = "", ["nvim/runcode/trash/new/removed/a"] = "" })
  vim.uv.fs_utime(state .. "/nvim/runcode/trash/old", 1, 1)
  u.editor(state)("require('runcode.native').get() ~= nil")
  t.wait_for(function()
    return vim.deep_equal(vim.fn.readdir(state .. "/nvim/runcode/trash"), { "new" })
  end)
end)

local EDIT_ALL = "for f in f*; do echo new >$f; done"

local function many_files()
  local files = {}
  for index = 1000, 1999 do
    files["f" .. index] = "old " .. index
  end
  u.project(files)
  return u.state()
end

t.test("an undo that is killed is finished at the next start, or before another editor's snapshot", function()
  local before, state = many_files(), t.project()
  local other = u.editor(state)
  other("run('true').id")
  local function kill()
    local lua, job = u.editor(state)
    t.ok(not pcall(lua, "during_undo(run(...).id, 66, die)", EDIT_ALL))
    vim.fn.jobwait({ job })
    t.eq(#vim.fn.readdir(state .. "/nvim/runcode/trash/unfinished"), 1)
  end

  kill()
  local lua = u.editor(state)
  local said = t.wait_for(function()
    return lua("said")[1]
  end)
  t.matches(said, "finished an interrupted undo in .*: 1000 files; trash: ")
  t.eq(u.state(), before)

  kill()
  local result = other("run('true')")
  t.matches(result.warnings[1], "an interrupted undo in .* was finished first; trash: ")
  t.eq({ result.changed_files, u.state() }, { {}, before })
end)

-- An editor with the file `a` open, in which an undo of `a` and `b` is under way. It goes on once the function that is
-- also returned has been called, as git holds the old contents back until then.
local function held_undo(state)
  local root, tools = u.project({ a = "old\n", b = "old\n" }), t.project()
  local script =
    '#!/bin/sh\nuntil [ "$1" != cat-file ] || [ -e %s/go ] || [ ! -e "$0" ]; do sleep 0.02; done\nexec %s "$@"'
  t.write(tools .. "/git", script:format(tools, vim.fn.exepath("git")))
  vim.fn.setfperm(tools .. "/git", "rwx------")
  local env = { PATH = tools .. ":" .. vim.env.PATH, XDG_STATE_HOME = state or t.project() }
  local child = t.child({ cwd = root, args = { "a" }, env = env })
  local function go_on()
    t.write(tools .. "/go", "")
  end
  t.defer(go_on)
  local request = { command = "echo new >a; echo new >b", snapshot = true, confirm = false }
  child:lua("require('runcode').execute_command(...):wait()", request)
  child:type(":RunCode! undo<CR>")
  child:wait_for(function()
    return child:screen():find("undoing: 2%d%%")
  end)
  return child, go_on
end

t.test("an undo shows its progress, and keeps what is saved meanwhile", function()
  local state = t.project()
  local child, go_on = held_undo(state)
  child:type("ccmine<Esc>:write<CR>")
  child:wait("not vim.bo.modified and vim.fn.getline(1) == 'mine'")
  go_on()
  child:see("undid run 1 only in part: a changed meanwhile; trash: ")
  t.eq({ t.read("a"), t.read("b") }, { "mine\n", "old\n" })
  t.eq(t.read(u.last_trash(state .. "/nvim") .. "/unrestored/a"), "old\n")
end)

t.test("quitting waits for an undo", function()
  local child, go_on = held_undo()
  child:type(":qa<CR>")
  child:see("finishing an undo before quitting")
  go_on()
  t.eq(child:wait_exit(), 0)
  t.eq({ vim.fn.readdir("."), t.read("a"), t.read("b") }, { { "a", "b" }, "old\n", "old\n" })
end)

t.test("quitting says if the undo fell short", function()
  local child, go_on = held_undo()
  child:type(":qa<CR>")
  child:see("finishing an undo before quitting")
  t.write("b", "mine")
  go_on()
  t.contains(child:see("[q]uit"), "b changed meanwhile")
  child:type("q")
  t.eq(child:wait_exit(), 0)
end)

t.test("CTRL-C quits without waiting, and the next editor finishes the undo", function()
  local state = t.project()
  local child = held_undo(state)
  child:type(":qa<CR>")
  child:see("finishing an undo before quitting")
  child:type("<C-c>")
  child:wait_exit()
  t.eq(t.read("a"), "new\n")
  child = t.child({ cwd = vim.fn.getcwd(), args = { "a" }, env = { XDG_STATE_HOME = state } })
  child:see("finished an interrupted undo in")
  t.eq({ child:lines(), t.read("b") }, { { "old" }, "old\n" })
end)
