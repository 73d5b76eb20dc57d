-- `:Postil move`: renaming a file so that links follow. File trees send the same request by themselves.
local server = require("postil.server")
local ui = require("postil.ui")

local M = {}

local PATIENCE_MS = 10000

local function save(buffer)
  vim.api.nvim_buf_call(buffer, function()
    vim.cmd("silent update")
  end)
end

--- A name without a folder stays in the file's own.
---@param call postil.Call
function M.run(call)
  local old, client = vim.api.nvim_buf_get_name(0), server.start() and server.client()
  if call.text == "" or not vim.uv.fs_stat(old) then
    return ui.fail("Open a saved file, and give its new path: :Postil move PATH")
  end
  local typed = call.text:find("[/\\]") and call.text or vim.fs.joinpath(vim.fs.dirname(old), call.text)
  local new = vim.fs.normalize(vim.fn.fnamemodify(typed, ":p"), { expand_env = false })
  if vim.fn.isdirectory(new) == 1 or call.text:find("[/\\]$") then
    new = vim.fs.joinpath(new, vim.fs.basename(old))
  elseif vim.fn.fnamemodify(new, ":e") == "" then
    new = new .. (old:match("%.%w+$") or "")
  end
  if vim.uv.fs_stat(new) then
    return ui.fail(("%s exists. Choose another name."):format(new))
  end
  local params = { files = { { oldUri = vim.uri_from_fname(old), newUri = vim.uri_from_fname(new) } } }
  local is_up = client and vim.wait(PATIENCE_MS, function()
    return client.initialized == true
  end)
  local reply = is_up and client and client:request_sync("workspace/willRenameFiles", params, PATIENCE_MS, 0)
  if not client or not reply or reply.err then
    return ui.fail(
      reply and reply.err and reply.err.message or "The server did not answer, so nothing was moved."
    )
  end
  local edit = reply.result or {}
  local uris = vim.tbl_keys(edit.changes or {})
  for _, change in ipairs(edit.documentChanges or {}) do
    table.insert(uris, change.textDocument.uri)
  end
  -- A buffer with unsaved edits of its own is left for the person to save.
  local clean = vim.tbl_filter(function(buffer)
    return not vim.bo[buffer].modified
  end, vim.tbl_map(vim.uri_to_bufnr, uris))
  vim.lsp.util.apply_workspace_edit(edit, client.offset_encoding)
  vim.tbl_map(save, clean)
  vim.lsp.util.rename(old, new)
  client:notify("workspace/didRenameFiles", params)
  vim.cmd.redraw()
  ui.tell(("Moved to %s. Files with changed links: %d."):format(vim.fn.fnamemodify(new, ":."), #uris))
end

return M
