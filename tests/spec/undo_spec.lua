-- What a snapshot sees, and what undo does to the disk.
local t = require("support")
local u = require("support.undo")
local undo = require("runcode").undo

local GIT = "git -c user.name=a -c user.email=a@example.com -c commit.gpgsign=false"

t.test("restores edited, deleted and created files, without a repository", function()
  u.project({ ["a.txt"] = "one\r\n\0\255", ["src/b"] = "b", ["same"] = "s", ["empty"] = "" }, "mkdir hollow")
  local command = "echo two >a.txt; rm -r src hollow empty; mkdir -p new/deep; touch new/deep/c same"
  local result = u.round_trip(command, { "a.txt", "empty", "new/deep/c", "src/b" })
  u.refuses(result.id, "undone already")
  u.round_trip("true", {})
  t.eq(u.run("echo x >../a.txt", { cwd = "src" }).changed_files, { "a.txt" })
end)

t.test("restores modes, links and swapped types", function()
  local setup = "chmod 600 secret; chmod 755 tool; chmod 750 dir; ln -s tool link; ln -s nowhere dangling"
  u.project({ secret = "s", tool = "t", file = "f", ["dir/in"] = "i", ["locked/x"] = "x" }, setup)
  u.round_trip(
    [[rm secret; chmod 644 tool; ln -sf file link; rm dangling file; echo d >dangling
      mkdir -p file/sub; echo y >file/sub/y; rm -r dir; echo z >dir; echo x >>locked/x; chmod 500 locked]],
    { "dangling", "dir", "dir/in", "file", "file/sub/y", "link", "locked/x", "secret", "tool" }
  )
  u.round_trip("mv dir moved; rm tool; mkfifo tool", { "dir/in", "moved/in", "tool" })
end)

t.test("sees every folder of a wide project", function()
  local files = {}
  for index = 100, 160 do
    files[("d%d/sub/f"):format(index)] = "f"
  end
  u.project(files)
  u.round_trip("for f in */sub/f; do echo >>$f; done", vim.fn.sort(vim.tbl_keys(files)))
end)

t.test("takes any name", function()
  local names = { " sp ace", '"quo\\te', "*", "-rf", ":(top)", "new\nline", "é語" }
  u.project()
  for _, name in ipairs(names) do
    t.write("./" .. name, name)
  end
  u.round_trip("rm ./*", names)
  t.write("./bad\255", "x")
  undo(u.run("rm ./bad*").id)
  t.eq(t.read("./bad\255"), "x")
end)

t.test("sees an edit that keeps the size and the time", function()
  u.project({ a = "0" })
  for digit = 1, 9 do
    local command = ("printf %d >a; touch -t 200001010000 a"):format(digit)
    t.eq(u.run(command).changed_files, { "a" })
  end
  u.sh("printf x >a; touch -t 200001010000 a")
  u.round_trip("rm a", { "a" })
end)

t.test("survives the loss of the whole project", function()
  local root = u.project({ ["a/b"] = "b" })
  local run = u.start("read -r _", { stdin = true })
  t.wait_for(function()
    return run.pid
  end)
  vim.fn.delete(root, "rf")
  run:write("\n")
  undo(t.ok(run:wait(t.timeout_ms)).id)
  t.eq(t.read(root .. "/a/b"), "b")
end)

t.test("no repository, filter, hook or GIT_ variable is touched or has a say", function()
  local files = { [".gitattributes"] = "* text eol=lf filter=upper ident\n", a = "a\r\n$Id$\r\n", ["in/b"] = "b\r\n" }
  local root = u.project(
    files,
    ([[git init -q; git init -q in; GIT add a; GIT commit -qm one; echo more >>a; GIT stash -q; GIT add .gitattributes
      printf 'a\r\n$Id$\r\n' >a; git config core.autocrlf true; git config filter.upper.clean 'touch ran; tr a-z A-Z'
      git config core.fsmonitor 'touch ran']]):gsub("GIT", GIT)
  )
  for name, value in pairs({
    GIT_DIR = root .. "/.git",
    GIT_INDEX_FILE = root .. "/.git/index",
    GIT_OBJECT_DIRECTORY = root .. "/.git/objects",
    GIT_CONFIG_GLOBAL = root .. "/.git/config",
    GIT_TRACE = root .. "/trace",
  }) do
    t.setenv(name, value)
  end
  u.round_trip("echo x >a; rm in/b", { "a", "in/b" })
end)

t.test("leaves ignored files alone, by the rules from before the run", function()
  local files = { [".gitignore"] = "*.log\n!keep.log\nbuild/\n", ["a.log"] = "a", ["keep.log"] = "k" }
  u.project(vim.tbl_extend("error", files, { ["build/x"] = "x", ["sub/.gitignore"] = "/y", ["sub/y"] = "y" }))
  t.eq(u.run("for f in *.log build/x sub/y; do echo 1 >>$f; done").changed_files, { "keep.log" })
  u.round_trip("rm .gitignore sub/.gitignore", { ".gitignore", "sub/.gitignore" })
  u.round_trip("echo '*' >.gitignore; echo 2 >keep.log; touch new", { ".gitignore", "keep.log", "new" })
  undo(u.run("mkdir out; touch out/a out/b.log").id)
  t.eq(vim.fn.readdir("out"), { "b.log" })
end)

t.test("follows the repository around the project, unless that ignores all of it", function()
  local top = u.project({ [".gitignore"] = "*.log\n/private/\n", ["app/a"] = "", ["private/a"] = "" }, "git init -q")
  vim.cmd.cd(top .. "/app")
  t.eq(u.run("touch b b.log").changed_files, { "b" })
  vim.cmd.cd(top .. "/private")
  t.eq(u.run("touch b").changed_files, { "b" })
end)

t.test("never deletes what was too large or ignored, even under a new name", function()
  local files = { [".gitignore"] = ".env*\ndata/\n", [".env"] = "key", [".env2"] = "key 2", ["data/d"] = "d", a = "a" }
  u.project(files, "truncate -s 40M big big2")
  vim.wait(20)
  local result = u.run("echo small >big; mv big2 big3; mv .env env; mv data seen; mv .env2 a; touch new")
  t.contains(result.warnings[1], "larger than 32 MiB: big, big2, big3")
  t.contains(result.warnings[2], "a, env, seen/d")
  t.eq(undo(result.id), { "new" })
  t.eq({ t.read("big"), t.read("env"), t.read("seen/d"), t.read("a") }, { "small\n", "key", "d", "key 2" })
  t.eq(vim.fn.getfsize("big3"), 40 * 2 ^ 20)
  u.round_trip("truncate -s 40M env", { "env" })
end)

t.test("undoes nothing if one file has changed since", function()
  u.project({ a = "a", b = "b", c = "c" })
  local id = u.run("echo 1 >a; echo 1 >b; rm c; echo 1 >d").id
  for _, case in ipairs({
    { "echo 2 >b", "echo 1 >b", "b" },
    { "rm b", "echo 1 >b", "b" },
    { "touch c", "rm c", "c" },
    { "mkdir c", "rmdir c", "c" },
    { "chmod +x d", "chmod -x d", "d" },
  }) do
    u.sh(case[1])
    u.refuses(id, case[3] .. " changed after the run")
    u.sh(case[2])
  end
  u.sh("printf a >a")
  t.eq(undo(id), { "b", "c", "d" })
end)

t.test("never writes through a link, nor removes what is in the way", function()
  local outside = t.project({ x = "theirs" })
  u.project({ ["dir/x"] = "ours", ["dir/y"] = "y", file = "f" })
  u.round_trip(
    ("rm -r dir; ln -s %s dir; ln -sf %s/x file"):format(outside, outside),
    { "dir", "dir/x", "dir/y", "file" }
  )
  local id = u.run("rm dir/y").id
  u.sh("mv dir old; ln -s " .. outside .. " dir")
  u.refuses(id, "dir is in the way")
  t.eq(vim.fn.readdir(outside), { "x" })
  t.eq(t.read(outside .. "/x"), "theirs")

  id = u.run("rm file; mkdir file").id
  t.write("file/mine", "")
  u.refuses(id, "file/mine is in the way")
end)

t.test("what can't be read is not covered, and what can't be written stops it all", function()
  u.not_as_root()
  u.project({ a = "a", ["shut/x"] = "x", blind = "b", ["z/y"] = "y" }, "chmod 0 shut blind")
  local r = u.run("chmod 700 shut blind; echo 1 >a; echo 1 >z/y")
  t.eq(r.changed_files, { "a", "z/y" })
  u.sh("chmod 500 z")
  u.refuses(r.id, "Permission denied")
  u.sh("chmod 755 z")
  t.eq(require("runcode").undo(r.id), { "a", "z/y" })
  t.eq(t.read("shut/x"), "x")
  u.round_trip("chmod 0 a", { "a" })
  u.round_trip("mkdir -p m/n; touch m/n/o; chmod 500 m/n m", { "m/n/o" })
end)

t.test("refuses a run that has no snapshot, or has not ended", function()
  u.project()
  u.refuses(u.run("touch a", { snapshot = false }).id, "has no snapshot")
  u.refuses("last", "must be a run's id")
  local run = u.start("touch b; read -r _", { stdin = true })
  t.wait_for(function()
    return t.read("b")
  end)
  u.refuses(run.id, "has not ended")
  run:cancel()
  t.eq(t.ok(run:wait(t.timeout_ms)).changed_files, { "b" })
end)

t.test("a project that is too large does not start the run", function()
  u.project({}, "for n in $(seq 40); do truncate -s 30M $n; done")
  local result = t.ok(u.start("touch ran"):wait(t.timeout_ms))
  t.eq({ result.status, t.read("ran") }, { "failed" })
  t.matches(result.message, "no snapshot could be taken: .* 1 GiB")
end)

t.test("overlapping runs say so, and leftovers too", function()
  u.project()
  local first = u.start("touch a; read -r _", { stdin = true })
  t.wait_for(function()
    return t.read("a")
  end)
  local second = u.run("touch b")
  first:write("\n")
  t.eq({ second.changed_files, t.ok(first:wait(t.timeout_ms)).changed_files }, { { "b" }, { "a", "b" } })
  t.contains(first.result.warnings[1], "run " .. second.id)
  t.eq({ undo(second.id), undo(first.id) }, { { "b" }, { "a" } })
  local run = u.start("sleep 600 &")
  t.contains(t.ok(run:wait(t.timeout_ms)).warnings[1], "processes that it left")
  run:cancel()
end)

t.test("the store forgets old runs and their contents, and recovers from being removed", function()
  u.project({ keep = "keep" })
  local ids = {}
  for index = 1, 210 do
    ids[index] = u.run("echo " .. index .. " >a").id
  end
  local store = vim.fn.stdpath("state") .. "/runcode/snapshots"
  t.ok(#vim.fn.glob(store .. "/*/objects/pack/*.pack", true, true) < 200)
  t.eq(vim.fn.getfperm(store), "rwx------")
  u.refuses(ids[160], "newer ones have replaced it")
  for index = 210, 161, -1 do
    undo(ids[index])
  end
  t.eq(t.read("a"), "160\n")
  local id = u.run("rm a").id
  vim.fn.delete(store, "rf")
  u.round_trip("rm keep", { "keep" })
  u.refuses(id, "no longer in the store")
end)
