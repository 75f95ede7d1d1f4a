local box = require("support.sandbox")
local runcode = require("runcode")
local t = require("support")

-- Some folder that is not under /tmp, which the sandbox replaces.
local function elsewhere()
  local folder = assert(vim.uv.fs_mkdtemp("/var/tmp/sandbox-spec-XXXXXX"))
  t.defer(function()
    vim.fn.delete(folder, "rf")
  end)
  return folder
end

local function warning(command)
  local notify = vim.notify
  vim.notify = function() end
  t.defer(function()
    vim.notify = notify
  end)
  return table.concat(box.run(command).warnings or {}, "\n")
end

t.test("the project and a private temporary folder can be written", function()
  local root = box.enter({ ["src/a"] = "old" })
  local name = "/tmp/" .. vim.fs.basename(elsewhere())
  local result =
    box.run({ command = ("echo new > a; mktemp; echo private > %s; cat %s"):format(name, name), cwd = "src" })
  t.matches(result.stdout, "^/%S+/runcode%-%x+/%d+/tmp%.%w+\nprivate\n$")
  t.eq({ t.read(root .. "/src/a"), t.read(name), result.warnings }, { "new\n" })
  t.eq(vim.fn.readdir(root), { "src" }, "no masks are left")
  t.eq(box.run("test -e " .. name).exit_code, 1, "the next run has another")
end)

t.test("nothing else can be written, by any way there", function()
  local root, home = box.enter()
  local outside = elsewhere()
  t.write(outside .. "/file", "kept")
  vim.uv.fs_symlink(outside, root .. "/link")
  t.eq(box.output("cat link/file"), "kept")
  for _, target in ipairs({ outside .. "/file", "link/file", "../new", "~/new", "/proc/self/root" .. outside .. "/new" }) do
    t.contains(box.blocked("echo x > " .. target), "sandbox.writable")
  end
  box.blocked("rm link/file")
  t.eq(box.run("ln link/file hard").status, "failed")
  t.eq({ t.read(outside .. "/file"), vim.fn.readdir(outside), vim.fn.readdir(home) }, { "kept", { "file" }, {} })
  t.eq(box.run("test -w /proc/sys/kernel/core_pattern").exit_code, 1)
end)

t.test("a project outside /tmp works, with an odd name and through a link", function()
  box.enter()
  local outside = elsewhere()
  local root = outside .. "/--a b'\né"
  t.write(root .. "/.envrc", "kept")
  vim.uv.fs_symlink(root, outside .. "/link")
  runcode.setup({
    root = function()
      return outside .. "/link"
    end,
  })
  t.eq(box.output("echo x > made; pwd"), root .. "\n")
  box.blocked("echo x > .envrc")
  box.blocked("echo x > ../made")
end)

t.test("sandbox.writable opens folders, but not what is guarded in them", function()
  local root, home = box.enter({ [".git/config"] = "" }, { [".ssh/id"] = "secret", [".config/gh/hosts"] = "secret" })
  local outside = elsewhere()
  runcode.setup({ sandbox = { writable = { outside, "~", "..", "missing" } } })
  box.output(("touch %s/a ~/b"):format(outside))
  t.eq({ t.read(outside .. "/a"), t.read(home .. "/b") }, { "", "" })
  box.blocked("cat ~/.ssh/id")
  box.blocked("mv ~/.config ~/shown")
  box.blocked("echo x > .git/config")
  box.blocked('mv "$PWD" ../moved')

  vim.uv.fs_symlink(outside, root .. "/cache")
  runcode.setup({ sandbox = { writable = { "cache/" } } })
  t.contains(box.run("true").message, "goes through a link")
end)

t.test("what would later run outside is read-only", function()
  local guarded = {
    ".git/hooks/pre-commit",
    ".claude/settings.json",
    ".mcp.json",
    ".nvim.lua",
    ".exrc",
    ".lazy.lua",
    ".envrc",
    ".venv/bin/python",
    "env3/pyvenv.cfg",
    ".pixi/envs/default/bin/python",
    "tools/conda/conda-meta/history",
    "vendor/lib/.git/config",
  }
  local files = { ["node_modules/pkg/a.js"] = "" }
  for _, name in ipairs(guarded) do
    files[name] = "kept"
  end
  local root = box.enter(files)
  for _, name in ipairs(guarded) do
    box.blocked("echo x > " .. name)
    box.blocked("rm " .. name)
    t.eq(t.read(root .. "/" .. name), "kept")
  end
  box.blocked("mv .git old")
  box.blocked("mkdir tools/conda/bin")
  box.blocked("touch .git/hooks/post-commit")
  t.eq(warning("touch node_modules/pkg/b.js vendor/lib/b; cat .envrc"), "")
end)

t.test("the folders behind a .git file and the targets of links are read-only", function()
  t.need("git")
  local root = box.enter({ ["config/env.sh"] = "kept" }, { [".ssh/id"] = "secret" })
  box.output({ command = "git init -q --separate-git-dir store . && ln -s config/env.sh .envrc", sandbox = false })
  box.blocked("touch store/hooks/pre-commit")
  box.blocked("echo x > .git")
  box.blocked("echo x > config/env.sh")
  t.contains(box.output("git status --short"), "config/")
  t.contains(warning("ln -sfn ~/.ssh .envrc"), ".envrc")
  t.eq(box.run("cat .envrc/id").stdout, "", "protecting a link does not show what it points to")
  t.eq(t.read(root .. "/config/env.sh"), "kept")
end)

t.test("Neovim's folders and this plugin are read-only, even as the project", function()
  box.enter()
  local config = vim.fn.stdpath("config")
  t.write(config .. "/lua/a.lua", "")
  runcode.setup({ sandbox = { writable = { vim.env.XDG_CONFIG_HOME, vim.env.XDG_DATA_HOME, t.root } } })
  box.blocked("touch " .. config .. "/init.lua")
  t.eq(box.run("test -w " .. t.root .. "/lua").exit_code, 1)
  vim.fn.delete(vim.fn.stdpath("data"), "rf")
  t.contains(warning("mkdir " .. vim.fn.stdpath("data")), vim.fn.stdpath("data"))
  runcode.setup({})
  for _, root in ipairs({ config, config .. "/lua", t.root }) do
    vim.api.nvim_set_current_dir(root)
    t.eq(box.run("test -w .").exit_code, 1, root)
  end
end)

t.test("a new file of that kind is reported, once", function()
  box.enter({ ["lib/.git/config"] = "" })
  local said = warning("mkdir -p .claude a/b/.git node_modules/.bin py; touch .nvim.lua py/pyvenv.cfg plain; exit 3")
  t.contains(said, ".claude, .nvim.lua, a/b/.git, node_modules/.bin, py appeared")
  t.eq(warning("true"), "")
  t.contains(warning("mv lib old; mkdir -p lib/.git"), "lib/.git")
  runcode.setup({ sandbox = { agent = true }, confirm = { agent = "unsandboxed" }, display = "none" })
  t.contains(box.call("executeCommand", { command = "touch .envrc" }).warnings[1], ".envrc")
end)

t.test("a large project is guarded near its top, and where the run starts", function()
  local root = box.enter({ [".envrc"] = "kept", ["z/z/z/.envrc"] = "kept" })
  for count = 1, 2500 do
    vim.uv.fs_mkdir(("%s/%d"):format(root, count), tonumber("755", 8))
  end
  box.blocked("echo x > .envrc")
  box.blocked({ command = "echo x > .envrc", cwd = "z/z/z" })
  t.eq(warning("mkdir 0 && rmdir 1 10 100"), "")
  t.contains(warning("touch .exrc"), ".exrc")
end)

t.test("credentials are hidden, and the rest of home is not", function()
  local secret = {
    ".ssh/id_ed25519",
    ".aws/credentials",
    ".gnupg/key",
    ".netrc",
    ".config/gh/hosts.yml",
    ".claude/.credentials.json",
    ".claude.json",
    ".local/share/jupyter/runtime/kernel-1.json",
    "moved/kernel-2.json",
  }
  local files = { [".gitconfig"] = "plain", ["dotfiles/kube/config"] = "hunter2" }
  for _, name in ipairs(secret) do
    files[name] = "hunter2"
  end
  local _, home = box.enter({}, files)
  vim.uv.fs_symlink("dotfiles/kube", home .. "/.kube")
  t.setenv("JUPYTER_RUNTIME_DIR", home .. "/moved")
  for _, name in ipairs(secret) do
    t.contains(box.blocked("cat ~/" .. name), name .. " is hidden")
  end
  t.eq(box.run({ command = "grep -rs -e hunter2 -e plain -h " .. home, env = { HOME = "/nowhere" } }).stdout, "plain\n")
  box.blocked("touch ~/.ssh/authorized_keys")
end)

t.test("logs, the history and recorded token files are hidden", function()
  local root = box.enter({ ["conf/token"] = "hunter2" })
  local temporary = elsewhere()
  t.setenv("TMPDIR", temporary)
  t.write(temporary .. "/runcode-0123456789ab/1.log", "hunter2")
  local record = vim.env.XDG_STATE_HOME .. "/runcode/tokens"
  vim.fn.mkdir(record, "p")
  vim.uv.fs_symlink(root .. "/conf/token", record .. "/1")
  local log = box.run({ command = "yes hunter2 | head -c 2000000", sandbox = false }).log_path
  t.contains(t.read(log), "hunter2")
  t.wait_for(function()
    return (t.read(vim.fn.stdpath("state") .. "/runcode/history.jsonl") or ""):find("hunter2")
  end)
  t.eq(box.run(("grep -rsl hunter2 . %s %s"):format(temporary, vim.env.XDG_STATE_HOME)).stdout, "")
  box.blocked("mv conf shown")
  t.eq(t.read(root .. "/conf/token"), "hunter2")
end)

t.test("programs in /tmp or behind a hidden folder can still be run", function()
  box.enter()
  local tools = assert(vim.uv.fs_mkdtemp("/tmp/sandbox-spec-XXXXXX"))
  t.defer(function()
    vim.fn.delete(tools, "rf")
  end)
  t.write(tools .. "/bin/greet", "#!/bin/sh\necho hi\n")
  vim.uv.fs_chmod(tools .. "/bin/greet", tonumber("755", 8))
  runcode.setup({ languages = { greet = { extension = "txt", run = { tools .. "/bin/greet", "{file}" } } } })
  t.eq(box.output({ code = "x", language = "greet" }), "hi\n")
  vim.uv.fs_symlink(tools, vim.env.XDG_RUNTIME_DIR .. "/shell")
  t.setenv("PATH", vim.env.XDG_RUNTIME_DIR .. "/shell/bin:" .. vim.env.PATH)
  t.eq(box.output("greet"), "hi\n")
end)

t.test("home, a folder above it and / are refused as the root", function()
  local _, home = box.enter()
  for _, root in ipairs({ home, vim.fs.dirname(home), "/" }) do
    vim.api.nvim_set_current_dir(root)
    local result = box.run("echo ran")
    t.eq({ result.status, result.stdout }, { "denied", "" })
    t.contains(result.message, "as the project root")
  end
end)

t.test("without a working bubblewrap the run is denied, with the remedy", function()
  local root = box.enter({ ["bin/bwrap"] = "#!/bin/sh\n: > planted\n" })
  local broken = t.project({ bwrap = "#!/bin/sh\necho 'bwrap: no permission' >&2; exit 1\n" })
  for _, folder in ipairs({ broken, root .. "/bin" }) do
    vim.uv.fs_chmod(folder .. "/bwrap", tonumber("755", 8))
  end
  for path, remedy in pairs({
    [root .. "/bin"] = "Install bubblewrap",
    [broken] = "no permission. It needs unprivileged",
  }) do
    t.setenv("PATH", path)
    local result = box.run(": > ran")
    t.eq(result.status, "denied")
    t.contains(result.message, remedy)
  end
  t.eq(vim.fn.readdir(root), { "bin" })
end)

t.test("a sandboxed run can't change the bytecode that later runs load", function()
  t.need("python3")
  box.enter()
  local find =
    "import runcode_fragment as f, os, glob\nprint(*glob.glob(os.path.dirname(f.HERE) + '/python-*'), end='')"
  local kept = box.run({ code = find, sandbox = false }).stdout:match("^%S+")
  local before = t.ok(t.read(kept))
  box.run({ command = ("mkdir -p %s; echo bad > %s"):format(vim.fs.dirname(kept), kept) })
  t.eq(t.read(kept), before)
  t.eq(box.run({ code = "__import__('runcode_fragment').COMPILED" }).value, "{}")
end)
