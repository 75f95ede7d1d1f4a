-- A language server inside the editor, through which any completion plugin gets a live session's names.
local answers = require("runcode.completion.answers")
local sessions = require("runcode.runs.sessions")
local source = require("runcode.source")

local M = {}

local NAME = "runcode"
local CAPABILITIES = {
  completionProvider = { triggerCharacters = { ".", "$", '"', "'" } },
  hoverProvider = true,
}

---@return vim.lsp.Client?
local function client()
  return vim.lsp.get_clients({ name = NAME })[1]
end

--- The buffers that it is attached to.
---@return integer[]
local function attached()
  return vim.tbl_keys((client() or {}).attached_buffers or {})
end

--- The session and the line at a request's position, and the position's column in bytes.
---@param params lsp.TextDocumentPositionParams
---@return runcode.Session?, string, integer
local function place_of(params)
  -- Buffers without a name all have the same URI, so the current one is tried first.
  local buf = vim.iter({ vim.api.nvim_get_current_buf(), unpack(attached()) }):find(function(other)
    return vim.uri_from_bufnr(other) == params.textDocument.uri
  end)
  local row = params.position.line
  local line = buf and vim.api.nvim_buf_get_lines(buf, row, row + 1, false)[1]
  local language = line and source.language_at(buf, row + 1)
  if not line or line:find("%z") or language == false then
    return nil, "", 0
  end
  local column = vim.fn.byteidxcomp(line, params.position.character, true)
  return sessions.of_buffer(buf, language or nil), line, column < 0 and #line or column
end

---@type table<string, fun(params: any, reply: fun(result: any))>
local METHODS = {
  initialize = function(_, reply)
    reply({ capabilities = CAPABILITIES, serverInfo = { name = NAME } })
  end,
  ["textDocument/completion"] = function(params, reply)
    local session, line, column = place_of(params)
    if not session then
      return reply({ isIncomplete = false, items = {} })
    end
    answers.complete(session, line:sub(1, column), params.position, reply)
  end,
  ["textDocument/hover"] = function(params, reply)
    local session, line, column = place_of(params)
    if not session then
      return reply(nil)
    end
    answers.hover(session, line, column, reply)
  end,
}

---@param dispatchers vim.lsp.rpc.Dispatchers
---@return vim.lsp.rpc.PublicClient
local function server(dispatchers)
  local last_id, is_closing = 0, false
  local function close()
    if not is_closing then
      is_closing = true
      dispatchers.on_exit(0, 0)
    end
  end
  return {
    request = function(method, params, callback, on_replied)
      last_id = last_id + 1
      local id = last_id
      local reply = vim.schedule_wrap(function(result)
        if on_replied then
          on_replied(id)
        end
        callback(nil, result, id)
      end)
      -- To any other request, such as `shutdown`, and after an error, the answer is nothing.
      if not pcall(METHODS[method], params, reply) then
        reply(nil)
      end
      return true, id
    end,
    notify = function(method)
      if method == "exit" then
        close()
      end
      return true
    end,
    is_closing = function()
      return is_closing
    end,
    terminate = close,
  }
end

--- Attaches the server to the buffer of a run that has ended in a session.
---@param run runcode.Run
function M.attach(run)
  local buf, session = run.source.anchor.buf, sessions.of(run)
  local can_be_asked = session and (session.session or session.language == "python" or session.language == "r")
  if can_be_asked and vim.api.nvim_buf_is_loaded(buf) and not vim.list_contains(attached(), buf) then
    vim.lsp.start({ name = NAME, cmd = server }, {
      bufnr = buf,
      reuse_client = function(other)
        return other.name == NAME
      end,
    })
  end
end

return M
