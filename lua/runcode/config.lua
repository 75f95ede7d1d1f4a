-- The options in force. See `:help runcode-options`.
local schema = require("runcode.schema")

local M = {}

---@class runcode.Options
---@field timeout_ms integer
---@field root? fun(): string?
---@field display runcode.DisplayName
---@field include runcode.Include
---@field confirm table<runcode.Caller, "always"|"never"|"unsandboxed">
---@field allow string[]
---@field deny string[]
---@field sandbox { user: boolean, agent: boolean, network: boolean, writable: string[] }
---@field session? string
---@field snapshot table<runcode.Caller, boolean>
---@field history { enabled: boolean, max_entries: integer }
---@field languages table<string, table>
---@field targets table<string, { ssh?: string, exec?: string[] }>
---@field tools { enabled: boolean }

---@type runcode.Options?
local current

--- The options, with their defaults. Do not change the table.
---@return runcode.Options
function M.get()
  return current or schema.get().defaults
end

--- Options without the one that only the editor knows.
---@generic T: table
---@param options T
---@return T
function M.for_engine(options)
  local plain = vim.tbl_extend("force", {}, options)
  plain.root = nil
  return plain
end

--- The engine, if it should check these options now. Only it can judge rules, languages and
--- targets; during start-up that waits for the first run, which then refuses to begin.
---@param options runcode.Options
---@return runcode.Native?
local function judge_of(options)
  local native = package.loaded["runcode.native"]
  if native and native.loaded() then
    return native.get()
  end
  local is_deep = next(options.allow) or next(options.deny) or next(options.languages) or next(options.targets)
  if is_deep and vim.v.vim_did_enter == 1 then
    local ok, engine = pcall(require("runcode.native").get)
    return ok and engine or nil
  end
end

--- Replaces the options. After an error the old ones stay.
---@param opts? table
function M.set(opts)
  if opts ~= nil and type(opts) ~= "table" then
    error("runcode: options: must be a table", 0)
  end
  opts = opts or {}
  local problem = schema.problem(schema.get().options, M.for_engine(opts))
  if opts.root ~= nil and not vim.is_callable(opts.root) then
    problem = "root: must be a function that returns a folder"
  end
  if problem then
    error("runcode: " .. problem, 0)
  end
  local options = vim.deepcopy(vim.tbl_deep_extend("force", schema.get().defaults, opts)) --[[@as runcode.Options]]

  local engine = judge_of(options)
  if engine then
    problem = select(2, engine.configure(M.for_engine(options)))
    if problem then
      error("runcode: " .. problem, 0)
    end
  end
  current = options
  local claudecode = package.loaded["runcode.tools.claudecode"]
  if claudecode then
    claudecode.sync()
  end
end

--- The project root, as of now.
---@return string
function M.root()
  local choose = M.get().root
  local root = choose and choose() or nil
  -- As Vim's own functions say that they found nothing.
  root = root ~= "" and root or nil
  if root ~= nil and type(root) ~= "string" then
    error("runcode: root: must return a folder or nil, not a " .. type(root), 0)
  end
  -- A libuv callback can't ask for the global folder, only for the process's.
  root = root or vim.in_fast_event() and (vim.uv.cwd() or "") or vim.fn.getcwd(-1, -1)
  return root ~= "" and root or error("runcode: root: the current directory is gone; :cd to another", 0)
end

return M
