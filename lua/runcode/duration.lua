-- Reads a duration such as `90s`, `10m` or `1h30m`.
local M = { EXPECTED = "milliseconds, or a duration such as 30s, 10m or 1h" }

local UNITS = { ms = 1, s = 1e3, sec = 1e3, m = 6e4, min = 6e4, h = 3.6e6 }

---@param typed string
---@return integer? milliseconds
function M.parse(typed)
  local total, rest = 0, typed:find("^%d+$") and typed .. "ms" or typed
  repeat
    local number, unit, after = rest:match("^(%d[%d.]*) ?(%l+) ?(.*)")
    if not tonumber(number or "") or not UNITS[unit] then
      return nil
    end
    total, rest = total + tonumber(number) * UNITS[unit], after
  until rest == ""
  -- Only 0 itself means that there is no timeout.
  return total < 2 ^ 53 and math.max(math.floor(total + 0.5), total > 0 and 1 or 0) or nil
end

return M
