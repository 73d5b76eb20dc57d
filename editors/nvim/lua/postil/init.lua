-- `setup` is for plugin managers that call it. The plugin works without.
local M = {}

--- Set options, as `vim.g.postil` does. A server that is running is restarted with them.
---@param options? table
function M.setup(options)
  local before = type(vim.g.postil) == "table" and vim.g.postil or {}
  local after = vim.tbl_extend("force", before, options or {})
  vim.g.postil = after
  local server = package.loaded["postil.server"]
  if server and server.client() and not vim.deep_equal(before, after) then
    server.restart()
  end
end

return M
