-- Calls code that may fail without letting it keep a run from its end.

--- Reports an error instead of raising it.
---@param what string
---@param callback function
---@return boolean ok
---@return any value
return function(what, callback, ...)
  local ok, value = pcall(callback, ...)
  if not ok then
    vim.schedule(function()
      require("runcode.ui.message").error(("error in %s: %s"):format(what, tostring(value)))
    end)
  end
  return ok, value
end
