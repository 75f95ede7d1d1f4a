local editor = require("support.editor")
local t = require("support")

local PLOT = { "import matplotlib.pyplot as plt", "plt.plot([1, 2])", "plt.show()" }

-- Plots in an editor whose python3 has matplotlib. `plugin` names the variable that locates an image plugin.
local function plot(command, plugin, init)
  local python = vim.env.RUNCODE_TEST_PYTHON or t.missing("RUNCODE_TEST_PYTHON is not set")
  if plugin then
    local folder = vim.env[plugin] or t.skip(plugin .. " is not set")
    if vim.fn.executable("magick") == 0 then
      t.skip("ImageMagick is not installed")
    end
    init = ("vim.opt.runtimepath:append(%q)\n%s"):format(folder, init)
  end
  local env = { PATH = vim.fs.dirname(python) .. ":" .. vim.env.PATH, SNACKS_KITTY = "1" }
  local child = editor.open("plot.py", PLOT, { init = init, env = env })
  local result = editor.run(child, command)
  return child, t.ok(result.images and result.images[1], result.stderr)
end

t.test("without an image plugin, o opens the picture", function()
  local child, path = plot(":RunCode!<CR>", nil, "vim.ui.open = function(path) _G.opened = path; return {} end")
  child:see("o picture")
  child:type("<C-w>jo")
  t.eq(child:wait("_G.opened"), path)
end)

-- Whether some buffer has virtual lines in the plugin's namespace, which is how both make room for a picture.
local HAS_ROOM = [[
  local namespace = vim.api.nvim_create_namespace(...)
  return vim.iter(vim.api.nvim_list_bufs()):any(function(buf)
    return vim.iter(vim.api.nvim_buf_get_extmarks(buf, namespace, 0, -1, { details = true })):any(function(mark)
      return mark[4].virt_lines ~= nil
    end)
  end)
]]

t.test("snacks.nvim draws it, and it is cleared with the result", function()
  if vim.fn.has("nvim-0.11") == 0 then
    t.skip("snacks.nvim fails on the terminal's replies in Neovim 0.10")
  end
  for _, display in ipairs({ "scratch", "inline" }) do
    local init = "require('snacks').setup({ image = { enabled = true } })"
    local child = plot((":RunCode! display=%s<CR>"):format(display), "RUNCODE_TEST_SNACKS", init)
    child:wait(HAS_ROOM, "snacks.image")
    child:cmd(display == "inline" and "RunCode clear" or "RunCode toggle")
    t.eq(child:lua(HAS_ROOM, "snacks.image"), false)
  end
end)

t.test("image.nvim draws it", function()
  local init = "require('image').setup({ processor = 'magick_cli' })"
  local child, path = plot(":RunCode!<CR>", "RUNCODE_TEST_IMAGE_NVIM", init)
  t.eq(child:lua("require('image').get_images()[1].original_path"), path)
  child:wait(HAS_ROOM, "image.nvim")
end)

t.test("a picture that no viewer opens says so", function()
  local folder = t.project({ ["xdg-open"] = "#!/bin/sh\nexit 3\n", open = "#!/bin/sh\nexit 3\n", ["a.png"] = "" })
  vim.fn.setfperm(folder .. "/xdg-open", "rwx------")
  vim.fn.setfperm(folder .. "/open", "rwx------")
  local child = t.child({ cwd = folder, columns = 80, env = { PATH = folder .. ":" .. vim.env.PATH } })
  child:lua("require('runcode.ui.images').open(...)", folder .. "/a.png")
  child:see("no viewer opened the picture: install one, or snacks.nvim")
  t.contains(child:lua("vim.fn.execute('messages')"), "exited with 3; it is " .. folder .. "/a.png")
end)
