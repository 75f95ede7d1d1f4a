-- The options in force. See `:help runcode-options`.
local schema = require("runcode.schema")

local M = {}

---@class runcode.Options
---@field timeout_ms integer
---@field root? fun(): string?
---@field display runcode.DisplayName
---@field split { side: "below"|"above"|"left"|"right", size?: number }
---@field include runcode.Include
---@field confirm table<runcode.Caller, "always"|"never"|"unsandboxed">
---@field allow string[]
---@field deny string[]
---@field sandbox runcode.SandboxOptions
---@field limits { memory_mb?: integer, processes?: integer }
---@field session? string
---@field kernel table<string, string>
---@field snapshot table<runcode.Caller, boolean>
---@field history { enabled: boolean, max_entries: integer }
---@field languages table<string, table>
---@field targets table<string, { ssh?: string, exec?: string[] }>
---@field tools { enabled: boolean }
---@field share_runs boolean
---@field log boolean

---@class runcode.SandboxOptions
---@field user boolean
---@field agent boolean
---@field network boolean
---@field writable string[]
---@field hosts string[]
---@field ports integer[]
---@field hidden string[]

---@type runcode.Options?
local current

--- The options, with their defaults. Do not change the table.
---@return runcode.Options
function M.get()
  return current or schema.get().defaults
end

--- Options without `root`, which is a Lua function and stays in the editor.
---@generic T: table
---@param options T
---@return T
function M.for_engine(options)
  local plain = vim.tbl_extend("force", {}, options)
  plain.root = nil
  return plain
end

--- Adds the defaults to what was given to `setup()`. Raises an error if that does not fit the schema.
---@param opts? table
---@return runcode.Options
function M.parse(opts)
  if opts ~= nil and type(opts) ~= "table" then
    error("runcode: options: must be a table", 0)
  end
  opts = opts or {}
  if type(opts.timeout_ms) == "string" and opts.timeout_ms:find("^%d.*%a$") then
    local duration = require("runcode.duration")
    local ms = duration.parse(opts.timeout_ms) or error("runcode: timeout_ms: must be " .. duration.EXPECTED, 0)
    opts = vim.tbl_extend("force", opts, { timeout_ms = ms })
  end
  local problem = schema.problem(schema.get().options, M.for_engine(opts))
  if opts.root ~= nil and not vim.is_callable(opts.root) then
    problem = "root: must be a function that returns a folder"
  end
  if problem then
    error("runcode: " .. problem, 0)
  end
  return vim.deepcopy(vim.tbl_deep_extend("force", schema.get().defaults, opts)) --[[@as runcode.Options]]
end

---@param options runcode.Options
function M.replace(options)
  current = options
end

--- The folder of the history, undo's trash and the debug log.
---@return string
function M.state_folder()
  return vim.fn.stdpath("state") .. "/runcode"
end

--- The editor's global directory, or "" if that has been deleted.
---@return string
local function current_directory()
  -- A libuv callback can't ask for the global directory, only for the process's.
  if vim.in_fast_event() then
    return vim.uv.cwd() or ""
  end
  return vim.fn.getcwd(-1, -1)
end

--- The project root as of now, or why there is none.
---@return string? root, string? problem
function M.try_root()
  local choose = M.get().root
  local root = choose and choose()
  -- Vim's own functions, such as finddir(), return "" when they find nothing.
  if not root or root == "" then
    root = current_directory()
  end
  if type(root) ~= "string" then
    return nil, "root: must return a folder or nil, not a " .. type(root)
  elseif root == "" then
    return nil, "root: the current directory is gone; :cd to another"
  end
  return root
end

--- The same, but it raises an error if there is none.
---@return string
function M.root()
  local root, problem = M.try_root()
  return root or error("runcode: " .. problem, 0)
end

return M
