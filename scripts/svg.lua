-- Draws a screen, as `tmux capture-pane -e` gives it in true colour, as an SVG picture.
local WIDTH, HEIGHT, MARGIN = 8.4, 17, 8

---@class svg.Pen
---@field fg? string
---@field bg? string
---@field bold? boolean
---@field reverse? boolean

---@param pen svg.Pen
---@param codes string
local function change(pen, codes)
  local next_code = vim.gsplit(codes, ";")
  for code in next_code do
    if (code == "38" or code == "48" or code == "58") and next_code() == "2" then
      local colour = ("#%02x%02x%02x"):format(next_code(), next_code(), next_code())
      pen.fg, pen.bg = code == "38" and colour or pen.fg, code == "48" and colour or pen.bg
    elseif code == "0" or code == "" then
      pen.fg, pen.bg, pen.bold, pen.reverse = nil, nil, nil, nil
    elseif code == "1" or code == "22" then
      pen.bold = code == "1"
    elseif code == "7" or code == "27" then
      pen.reverse = code == "7"
    elseif code == "39" or code == "49" then
      pen[code == "39" and "fg" or "bg"] = nil
    end
  end
end

---@param screen string
---@param columns integer
---@return string
return function(screen, columns)
  local rows, pen, shapes, texts = vim.split(screen, "\n", { trimempty = true }), {}, {}, {}
  for row, line in ipairs(rows) do
    local column, y = 0, MARGIN + (row - 1) * HEIGHT
    for text, codes in (line .. "\27[:m"):gmatch("([^\27]*)\27%[([%d;:]*)m") do
      local fg, bg = pen.fg or "#e0e2ea", pen.bg or "#14161b"
      if pen.reverse then
        fg, bg = bg, fg
      end
      local x, width = MARGIN + column * WIDTH, vim.api.nvim_strwidth(text)
      if width > 0 then
        local box = '<rect x="%g" y="%g" width="%g" height="%g" fill="%s"/>'
        shapes[#shapes + 1] = box:format(x, y, width * WIDTH, HEIGHT, bg)
      end
      -- Each word is placed by itself, as viewers' fonts differ in width.
      for start, word in text:gmatch("()([^ ]+)") do
        local left = x + vim.api.nvim_strwidth(text:sub(1, start - 1)) * WIDTH
        local escaped = word:gsub("[&<>]", { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;" })
        local label = '<text x="%g" y="%g" textLength="%g" fill="%s"%s>%s</text>'
        local bold = pen.bold and ' font-weight="bold"' or ""
        texts[#texts + 1] = label:format(left, y + 13, vim.api.nvim_strwidth(word) * WIDTH, fg, bold, escaped)
      end
      column = column + width
      change(pen, codes)
    end
  end
  local size = ('width="%g" height="%g"'):format(columns * WIDTH + 2 * MARGIN, #rows * HEIGHT + 2 * MARGIN)
  return table.concat({
    ('<svg xmlns="http://www.w3.org/2000/svg" %s font-family="DejaVu Sans Mono,Menlo,monospace" font-size="14">'):format(
      size
    ),
    ('<rect %s rx="6" fill="#14161b"/>'):format(size),
    '<g shape-rendering="crispEdges">' .. table.concat(shapes) .. "</g>",
    table.concat(texts),
    "</svg>\n",
  }, "\n")
end
