-- Guesses what a mistyped name was meant to be. It needs no native library, as it also serves `setup()`.

--- Longer names are not compared, as that takes quadratic time.
local MAX_NAME = 64

--- How many letters must be added, dropped, changed or swapped to make one word of the other.
---@param a string
---@param b string
---@return integer
local function distance(a, b)
  local rows = {}
  for i = 0, #a do
    rows[i] = { [0] = i }
    for j = 1, #b do
      local cost = j
      if i > 0 then
        local changed = rows[i - 1][j - 1] + (a:byte(i) == b:byte(j) and 0 or 1)
        local is_swap = i > 1 and j > 1 and a:sub(i - 1, i) == b:sub(j - 1, j):reverse()
        cost = math.min(changed, rows[i - 1][j] + 1, rows[i][j - 1] + 1, is_swap and rows[i - 2][j - 2] + 1 or changed)
      end
      rows[i][j] = cost
    end
  end
  return rows[#a][#b]
end

--- ` (did you mean "name"?)` for the known name that is nearest to `typed`, or nothing if none is near.
---@param typed string
---@param known string[]
---@return string
return function(typed, known)
  typed = typed:lower()
  local nearest, least = nil, math.min(math.ceil(#typed / 4), math.floor(#typed / 2)) + 1
  for _, name in ipairs(#typed < MAX_NAME and known or {}) do
    local cost = #typed >= 3 and vim.startswith(name, typed) and 1 or distance(typed, name)
    if cost < least or cost == least and nearest and name < nearest then
      nearest, least = name, cost
    end
  end
  return nearest and (" (did you mean %q?)"):format(nearest) or ""
end
