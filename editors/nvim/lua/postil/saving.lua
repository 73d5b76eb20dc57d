-- Keeping buffers in step with a command that rewrites, moves or removes a memory's file.
local settings = require("postil.settings")
local ui = require("postil.ui")

local M = {}

--- The server's commands that write a file which may be open. The VS Code extension is built with the same list.
local WRITING = settings.shared_list("writing.json")

local function buffer_of(file)
  local real = vim.uv.fs_realpath(file) or file
  return vim.iter(vim.api.nvim_list_bufs()):find(function(buffer)
    local name = vim.api.nvim_buf_get_name(buffer)
    return vim.api.nvim_buf_is_loaded(buffer) and (vim.uv.fs_realpath(name) or name) == real
  end)
end

local function save(buffer)
  if buffer and vim.bo[buffer].modified and vim.bo[buffer].filetype == "markdown" then
    vim.api.nvim_buf_call(buffer, function()
      vim.cmd("silent write")
    end)
  end
end

--- Each window of a memory that has moved shows its new file, and the buffer of a file that is gone goes too.
local function follow(buffer, uri)
  if not vim.api.nvim_buf_is_valid(buffer) or vim.uv.fs_stat(vim.api.nvim_buf_get_name(buffer)) then
    return
  end
  for _, window in ipairs(uri and vim.uv.fs_stat(vim.uri_to_fname(uri)) and vim.fn.win_findbuf(buffer) or {}) do
    vim.api.nvim_win_call(window, function()
      ui.edit(uri)
    end)
  end
  pcall(vim.api.nvim_buf_delete, buffer, {})
end

--- Save the memories that a command's argument names, and say so if that fails.
---@return boolean saved
---@return integer? buffer That of the memory which the command is about.
function M.write(given)
  local file = given.ref or given.uri and vim.uri_to_fname(given.uri)
  local own = file and buffer_of(file)
  local saved, failure = pcall(function()
    save(own)
    for _, uri in ipairs(given.saves or {}) do
      save(buffer_of(vim.uri_to_fname(uri)))
    end
  end)
  if not saved then
    ui.fail(("Nothing was changed, since the memory could not be saved: %s"):format(failure))
  end
  return saved, own
end

--- Save what a command is about to write, and give the handler for its answer. Nothing, if it must not be sent.
---@param params lsp.ExecuteCommandParams
---@param handler lsp.Handler
---@return lsp.Handler?
function M.prepare(params, handler)
  if not vim.list_contains(WRITING, params.command) then
    return handler
  end
  local given = (params.arguments or {})[1] or {} --[[@as table]]
  local saved, own = M.write(given)
  if not saved then
    return nil
  end
  return function(refusal, result, ...)
    if own and not refusal then
      follow(own, type(result) == "table" and result.uri or nil)
    end
    return handler(refusal, result, ...)
  end
end

return M
