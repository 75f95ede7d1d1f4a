-- A real sshd on loopback, with keys and configs of its own. Nothing in the real ~/.ssh is read.
local t = require("support")

local M = {}

local function free_port()
  local socket = assert(vim.uv.new_tcp())
  socket:bind("127.0.0.1", 0)
  local port = socket:getsockname().port
  socket:close()
  return port
end

-- Starts a server until the test ends, and puts an `ssh` on PATH that knows it as "far". "stranger" is the same
-- with a key that it refuses, and "nowhere" a closed port. Gives the far side's home and temporary folders.
function M.start(extra_config)
  t.need("sshd", "ssh", "ssh-keygen")
  local folder, port = t.project(), free_port()
  local server = { home = t.project(), tmp = t.project(), log = folder .. "/log" }
  for _, name in ipairs({ "host", "key", "other" }) do
    t.eq(vim.system({ "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder .. "/" .. name }):wait().code, 0)
  end
  if vim.uv.getuid() == 0 then
    -- As root, sshd refuses to start without it.
    vim.fn.mkdir("/run/sshd", "p")
  end
  local function write(name, lines)
    t.write(folder .. "/" .. name, (table.concat(lines, "\n"):gsub("@/", folder .. "/")) .. "\n")
  end
  write("sshd_config", {
    extra_config or "",
    "ListenAddress 127.0.0.1:" .. port,
    "HostKey @/host",
    "AuthorizedKeysFile @/key.pub",
    "PidFile none",
    "StrictModes no",
    "PermitUserRC no",
    "PermitRootLogin yes",
    ('SetEnv HOME=%s TMPDIR=%s "PATH=%s"'):format(server.home, server.tmp, vim.env.PATH),
  })
  write("known_hosts", { "far " .. t.read(folder .. "/host.pub") })
  write("ssh_config", {
    "Host nowhere",
    "Port " .. free_port(),
    "Host stranger",
    "IdentityFile @/other",
    "Host far",
    "IdentityFile @/key",
    "Host *",
    "HostName 127.0.0.1",
    "Port " .. port,
    "HostKeyAlias far",
    "UserKnownHostsFile @/known_hosts",
    "IdentitiesOnly yes",
    "IdentityAgent none",
    "KexAlgorithms curve25519-sha256",
    -- What a person might have, and a run must not be hurt by.
    "RequestTTY force",
    "ControlMaster auto",
    "ControlPersist 10m",
    "ControlPath @/their-master",
  })
  write("bin/ssh", { "#!/bin/sh", ('exec %s -F @/ssh_config "$@"'):format(vim.fn.exepath("ssh")) })
  vim.fn.setfperm(folder .. "/bin/ssh", "rwx------")

  local sshd = vim.system({ vim.fn.exepath("sshd"), "-D", "-f", folder .. "/sshd_config", "-E", server.log })
  t.wait_for(function()
    return (t.read(server.log) or ""):find("Server listening")
  end, function()
    return "sshd: " .. tostring(t.read(server.log))
  end)
  t.setenv("PATH", folder .. "/bin:" .. vim.env.PATH)

  -- The ssh processes that use this server's config.
  function server.clients()
    return vim.tbl_map(tonumber, vim.fn.systemlist({ "pgrep", "-f", "ssh -F " .. folder .. "/ssh_config" }))
  end
  -- Cuts every connection, from the server's side.
  function server.hang_up()
    for _, pid in ipairs(vim.api.nvim_get_proc_children(sshd.pid)) do
      for _, child in ipairs(vim.api.nvim_get_proc_children(pid)) do
        if vim.startswith((vim.api.nvim_get_proc(child) or {}).name or "", "sshd") then
          vim.uv.kill(child, "sigkill")
        end
      end
      vim.uv.kill(pid, "sigkill")
    end
  end
  function server.logins()
    return select(2, t.read(server.log):gsub("Accepted publickey", ""))
  end
  t.defer(function()
    pcall(server.hang_up)
    sshd:kill("sigterm")
  end)
  return server
end

return M
