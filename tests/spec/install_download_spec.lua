-- Downloads, from a server on loopback: the plugin's releases, and Neovim's.
local install = require("support.install")
local t = require("support")

local repository = install.tiny()
install.must({ "make", "build" }, repository)
local archive = install.pack(repository)

-- A tagged clone whose release is on a server.
local function released(packed)
  local files = {}
  local server, asked = install.serve(files)
  local root = install.tagged_clone(repository, server)
  return { root = root, files = files, path = install.publish(files, packed or archive), server = server, asked = asked }
end

-- The build must succeed by compiling. Returns its output.
local function compiles(root)
  local exit = install.build_lua(root)
  t.eq(exit.code, 0, exit.output)
  t.contains(exit.output, "Compiling runcode-native")
  t.eq(install.complaint(root), "")
  return exit.output
end

t.test("a tagged checkout gets its release from beside its remote, with no cargo", function()
  local release = released()
  local exit = install.build_lua(release.root, install.without_cargo())
  t.eq(exit.code, 0, exit.output)
  t.eq(release.asked, { release.path .. ".sha256", release.path })
  t.eq(install.complaint(release.root), "")
  t.eq(install.must({ release.root .. "/bin/runcode" }), "one")
  t.eq(vim.fn.readdir(release.root .. "/lib"), { "runcode_native.so", "sources" })
end)

t.test("RUNCODE_RELEASES_URL overrides the remote", function()
  local release = released()
  install.git(release.root, "remote", "remove", "origin")
  local env = install.without_cargo()
  env.RUNCODE_RELEASES_URL = release.server .. "/someone/runcode.nvim/releases/download/"
  t.eq(install.build_lua(release.root, env).code, 0)
  t.eq(install.complaint(release.root), "")
end)

t.test("a download with the wrong checksum is never installed", function()
  local release = released()
  local right = release.files[release.path .. ".sha256"]
  for _, wrong in ipairs({ (right:gsub("^%x+", ("0"):rep(64))), "", "<html>" }) do
    release.files[release.path .. ".sha256"] = wrong
    local exit = install.build_lua(release.root, install.without_cargo())
    t.eq(exit.code, 1)
    t.matches(exit.output, "wrong checksum.*cargo is missing")
    t.eq(vim.fn.readdir(release.root .. "/lib"), {})
  end
  release.files[release.path .. ".sha256"] = right
  release.files[release.path] = release.files[release.path]:sub(1, -100)
  t.contains(compiles(release.root), "wrong checksum")
end)

t.test("a release that is not there is compiled", function()
  local release = released()
  release.files[release.path] = nil
  t.contains(compiles(release.root), "404")
end)

t.test("a tagged checkout with changes is compiled", function()
  local release = released()
  t.write(release.root .. "/crates/driver.py", "two")
  t.contains(compiles(release.root), "the sources here differ")
  t.eq(install.must({ release.root .. "/bin/runcode" }), "two")
end)

t.test("a release that does not run on this system is compiled", function()
  local foreign = t.project() .. "/foreign"
  install.must({ "cp", "-Rp", repository, foreign })
  t.write(foreign .. "/bin/runcode", "#!/no/such/loader\n")
  t.contains(compiles(released(install.pack(foreign)).root), "does not run on this system")
end)

t.test("a checkout past its tag, or a folder in another repository, asks the server nothing", function()
  local release = released()
  install.must({ "cp", "-R", repository, release.root .. "/inner" })
  vim.fn.delete(release.root .. "/inner/.git", "rf")
  t.eq(install.run({ "sh", "scripts/fetch.sh" }, release.root .. "/inner").code, 1)
  install.git(release.root, "commit", "-q", "--allow-empty", "-m", "More")
  compiles(release.root)
  t.eq(release.asked, {})
end)

t.test("the address of the releases follows from every form of git URL", function()
  local web = "https://example.invalid/me/run.nvim/releases/download\n"
  for url, expected in pairs({
    ["https://example.invalid/me/run.nvim"] = web,
    ["https://example.invalid/me/run.nvim.git/"] = web,
    ["https://me:secret@example.invalid/me/run.nvim.git"] = web,
    ["git@example.invalid:me/run.nvim.git"] = web,
    ["example.invalid:/me/run.nvim"] = web,
    ["ssh://git@example.invalid:2222/me/run.nvim.git"] = web,
    ["git://example.invalid/me/run.nvim"] = web,
    ["file:///srv/run.nvim"] = "",
    ["/srv/a:b/run.nvim"] = "",
    ["../run.nvim"] = "",
    ["C:/run.nvim"] = "",
    [""] = "",
  }) do
    t.eq(install.must({ "sh", "-c", '. scripts/common.sh; releases_of "$1"', "sh", url }, t.root), expected, url)
  end
end)

local function script(folder, name, text)
  t.write(folder .. "/" .. name, "#!/bin/sh\n" .. text .. "\n")
  install.must({ "chmod", "+x", folder .. "/" .. name })
  return folder
end

t.test("make uses the Neovim on PATH if it is new enough", function()
  for _, version in ipairs({ "0.10.0", "0.12.0-dev-1+gabc", "1.0.0" }) do
    local env =
      { PATH = script(t.project(), "nvim", "echo NVIM v" .. version) .. ":" .. install.path_without("micromamba") }
    env.RUNCODE_NVIM_RELEASES_URL = install.serve({})
    t.eq(install.must({ "sh", "scripts/nvim.sh", "nvim" }, repository, env), "NVIM v" .. version .. "\n")
  end
end)

t.test("in place of an old Neovim, make downloads a release once", function()
  local root, files = install.tiny(), {}
  local server, asked = install.serve(files)
  local old = script(t.project(), "nvim", "echo NVIM v0.9.5")
  local env = { PATH = old .. ":" .. install.path_without("micromamba"), RUNCODE_NVIM_RELEASES_URL = server }
  local argv = { "sh", "scripts/nvim.sh", "nvim", "--version" }
  local exit = install.run(argv, root, env)
  t.eq(exit.code, 1)
  t.contains(exit.output, "could not get Neovim")

  local name = t.ok(asked[1]:match("^/v[%d.]+/(nvim%-%l+%-[%w_]+)%.tar%.gz$"), asked[1])
  local folder = script(t.project(), name .. "/bin/nvim", ('exec "%s" "$@"'):format(vim.v.progpath))
  files[asked[1]] = install.run({ "tar", "-czf", "-", name }, folder).stdout
  for _ = 1, 2 do
    t.contains(install.must(argv, root, env), ("NVIM v0.%d"):format(vim.version().minor))
  end
  t.eq(#asked, 2)
  t.eq(install.git(root, "status", "--porcelain"), "")
end)
