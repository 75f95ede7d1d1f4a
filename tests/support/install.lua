-- Copies of the plugin to install, and the world around them: git, a web server, a PATH that lacks something.
local t = require("support")

local M = {}

-- Long enough for cargo, should it have to compile the real workspace.
M.BUILD_TIMEOUT_MS = 10 * 60 * 1000

-- Runs a program to its end. `output` is both of its streams.
function M.run(argv, cwd, env)
  local exit = vim.system(argv, { cwd = cwd, env = env }):wait(M.BUILD_TIMEOUT_MS)
  exit.output = exit.stdout .. exit.stderr
  return exit
end

-- As run, for a program that must succeed. Returns its output.
function M.must(argv, cwd, env)
  local exit = M.run(argv, cwd, env)
  t.eq(exit.code, 0, table.concat(argv, " ") .. "\n" .. exit.output)
  return exit.output
end

function M.git(cwd, ...)
  local env = { GIT_CONFIG_GLOBAL = "/dev/null", GIT_CONFIG_NOSYSTEM = "1" }
  return M.must({ "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", ... }, cwd, env)
end

local function copy(names, to)
  vim.fn.mkdir(to, "p")
  M.must(vim.iter({ "cp", "-Rp", names, to }):flatten(2):totable(), t.root)
end

local RUNTIME =
  { ".gitattributes", ".gitignore", "LICENSE", "Makefile", "build.lua", "doc", "examples", "lua", "plugin", "scripts" }

local function commit(root)
  M.git(root, "init", "-q", "-b", "main")
  M.git(root, "add", "-A")
  M.git(root, "commit", "-q", "-m", "Everything")
  return root
end

-- A repository of the plugin as it is now, uncommitted changes included. With the environment that comes with it, a
-- clone gets the times of this checkout's files and its target folder, so cargo has nothing left to compile.
function M.real()
  local root = t.project() .. "/runcode.nvim"
  copy({ RUNTIME, "Cargo.lock", "Cargo.toml", "build.rs", "crates", "src" }, root)
  local hooks = t.project({
    ["post-checkout"] = '#!/bin/sh\ngit ls-files | while read -r f; do touch -r "$ORIGINAL/$f" "$f"; done\n',
  })
  M.must({ "chmod", "+x", hooks .. "/post-checkout" })
  local metadata = M.run({ "cargo", "metadata", "--no-deps", "--format-version=1" }, t.root)
  return commit(root),
    {
      CARGO_TARGET_DIR = vim.json.decode(metadata.stdout).target_directory,
      GIT_CONFIG_COUNT = "1",
      GIT_CONFIG_KEY_0 = "core.hooksPath",
      GIT_CONFIG_VALUE_0 = hooks,
      ORIGINAL = root,
    }
end

local MANIFEST = [[
[workspace]

[package]
name = "runcode-native"
version = "0.1.0"
edition = "2021"
rust-version = "1.88"

[lib]
crate-type = ["cdylib"]
]]

-- A repository of the plugin's Lua and scripts, with Rust that compiles in a moment. Its library cannot be loaded, and
-- its bin/runcode prints crates/driver.py.
function M.tiny(name)
  t.need("cargo", "git")
  t.setenv("CARGO_TARGET_DIR", nil)
  t.setenv("RUNCODE_PROFILE", nil)
  local root = t.project() .. "/" .. (name or "runcode.nvim")
  copy(RUNTIME, root)
  t.write(root .. "/Cargo.toml", MANIFEST)
  t.write(root .. "/Cargo.lock", 'version = 4\n\n[[package]]\nname = "runcode-native"\nversion = "0.1.0"\n')
  t.write(root .. "/crates/driver.py", "one")
  t.write(root .. "/src/lib.rs", '#[no_mangle]\npub static TEXT: &str = include_str!("../crates/driver.py");\n')
  t.write(root .. "/src/bin/runcode.rs", 'fn main() { print!("{}", include_str!("../../crates/driver.py")) }\n')
  t.write(root .. "/src/bin/runcode-supervisor.rs", "fn main() {}\n")
  return commit(root)
end

-- Runs Lua in a new Neovim that has `root` on its runtime path.
function M.lua(root, code, env)
  local script = t.project({ ["script.lua"] = ("vim.opt.runtimepath:prepend(%q)\n%s"):format(root, code) })
  return M.run({ vim.v.progpath, "--clean", "-l", script .. "/script.lua" }, script, env)
end

-- What `locate` has against the build in `root`; empty if nothing.
function M.complaint(root, env)
  local exit = M.lua(root, "local ok, why = pcall(require('runcode.install').locate); io.write(ok and '' or why)", env)
  t.eq(exit.code, 0, exit.output)
  return exit.stdout
end

-- This PATH, less the named programs.
function M.path_without(...)
  local unwanted, folders = { ... }, {}
  for folder in vim.gsplit(vim.env.PATH, ":") do
    local function holds(name)
      return vim.uv.fs_stat(folder .. "/" .. name) ~= nil
    end
    if vim.iter(unwanted):any(holds) then
      local links = t.project()
      for name in vim.fs.dir(folder) do
        if not vim.list_contains(unwanted, name) then
          vim.uv.fs_symlink(folder .. "/" .. name, links .. "/" .. name)
        end
      end
      folder = links
    end
    folders[#folders + 1] = folder
  end
  return table.concat(folders, ":")
end

function M.without_cargo()
  return { PATH = M.path_without("cargo"), CARGO_HOME = t.project() }
end

-- Serves `files` ({ ["/path"] = bytes }) on loopback. Returns the address, and a list that gathers the paths asked for.
function M.serve(files)
  t.need("curl")
  t.setenv("no_proxy", "127.0.0.1")
  local server, asked = assert(vim.uv.new_tcp()), {}
  assert(server:bind("127.0.0.1", 0))
  server:listen(8, function()
    local client, request = assert(vim.uv.new_tcp()), ""
    server:accept(client)
    client:read_start(function(_, data)
      request = request .. (data or "\r\n\r\n")
      if request:find("\r\n\r\n", 1, true) then
        client:read_stop()
        asked[#asked + 1] = request:match("^GET (%S+)")
        local body = files[asked[#asked]]
        local head = "HTTP/1.1 %s\r\nContent-Length: %d\r\nConnection: close\r\n\r\n"
        client:write({ head:format(body and "200 OK" or "404 Not Found", #(body or "")), body }, function()
          client:close()
        end)
      end
    end)
  end)
  t.defer(function()
    server:close()
  end)
  return "http://127.0.0.1:" .. server:getsockname().port, asked
end

-- Packs the build in `root`, and returns the archive's path.
function M.pack(root)
  return vim.trim(M.must({ "sh", "scripts/pack.sh", t.project() }, root))
end

-- Puts an archive and its checksum into `files`, where a release of v0.1.0 would have them. Returns the archive's key.
function M.publish(files, archive)
  local path = "/someone/runcode.nvim/releases/download/v0.1.0/" .. vim.fs.basename(archive)
  files[path], files[path .. ".sha256"] = t.read(archive), t.read(archive .. ".sha256")
  return path
end

-- A clone of `repository` at the tag v0.1.0, whose remote is on `server`.
function M.tagged_clone(repository, server)
  local root = t.project() .. "/runcode.nvim"
  M.git(nil, "clone", "-q", repository, root)
  M.git(root, "tag", "v0.1.0")
  M.git(root, "remote", "set-url", "origin", server .. "/someone/runcode.nvim.git")
  return root
end

function M.build_lua(root, env)
  return M.run({ vim.v.progpath, "--clean", "-l", root .. "/build.lua" }, "/", env)
end

return M
