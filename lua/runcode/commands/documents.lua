-- :RunCode all and above, which run a buffer's cells one by one.
local anchors = require("runcode.source.anchor")
local arguments = require("runcode.commands.arguments")
local destination = require("runcode.destination")
local document = require("runcode.source.document")
local launch = require("runcode.launch")
local native = require("runcode.native")
local source = require("runcode.source")

local M = {}

--- A session or a kernel that the command names is for the cells that can run in it.
---@param request runcode.Request
local function drop_unfit_destination(request)
  local kernel = request.kernel ~= "" and request.kernel
  local spoken = kernel and native.get().kernel_language(kernel, require("runcode.config").root())
  if spoken and (document.language_name(spoken) or spoken) ~= document.language_name(request.language) then
    request.kernel = nil
  elseif request.session and destination.obstacle(request) then
    request.session = ""
  end
end

---@param call runcode.Invocation
---@param is_wanted fun(cell: runcode.Cell): boolean
---@return { piece: runcode.Piece, request: runcode.Request }[]
local function choose_cells(call, is_wanted)
  local asked, entries = arguments.parse(call.words, call.args), {}
  local only = document.language_name(asked.language)
  for _, cell in ipairs(source.all_cells(asked.language)) do
    local is_in_language = not only or not cell.language or cell.language == only
    local piece = is_wanted(cell)
      and is_in_language
      and source.piece_if_any(source.as_cell({ first = cell.first, last = cell.last }, asked.language), asked.language)
    if piece then
      local request = vim.tbl_extend("force", asked, { language = piece.language })
      if cell.language then
        drop_unfit_destination(request)
      end
      entries[#entries + 1] = { piece = piece, request = request }
    end
  end
  if #entries == 0 then
    error("there is no cell to run here", 0)
  end
  return entries
end

--- Runs the cells that `is_wanted` picks by two rows, which follow later edits.
---@param call runcode.Invocation
---@param rows? runcode.Region Without them all cells run.
---@param is_wanted fun(cell: runcode.Cell, first: integer, last: integer): boolean
local function run_cells(call, rows, is_wanted)
  local anchor = rows and anchors.new(vim.api.nvim_get_current_buf(), math.max(1, rows.first), math.max(1, rows.last))
  local function choose()
    local first, last
    if anchor then
      first, last = anchors.rows(anchor)
    end
    return choose_cells(call, function(cell)
      return not anchor or first ~= nil and last ~= nil and is_wanted(cell, first, last)
    end)
  end
  launch.cells(choose(), call.bang, choose)
end

---@param call runcode.Invocation
function M.all(call)
  run_cells(call, call.region, function(cell, first, last)
    return cell.top <= last and cell.last >= first
  end)
end

---@param call runcode.Invocation
function M.above(call)
  local row = call.region and call.region.first or vim.fn.line(".")
  run_cells(call, { first = row, last = row }, function(cell, first)
    return cell.last < first
  end)
end

return M
