-- Where the user is: which file, cursor or folder a command is about.
local M = {}

function M.is_file(buffer)
  return vim.api.nvim_buf_is_loaded(buffer)
    and vim.bo[buffer].buftype == ""
    and vim.api.nvim_buf_get_name(buffer) ~= ""
    and vim.startswith(vim.uri_from_bufnr(buffer), "file:")
end

--- The file of the current buffer, also where a plugin shows it in another form, as for a notebook.
---@return string? uri
function M.file()
  local is_view = vim.list_contains({ "acwrite", "nofile", "nowrite" }, vim.bo.buftype)
    and vim.fn.filereadable(vim.api.nvim_buf_get_name(0)) == 1
  return (is_view or M.is_file(0)) and vim.uri_from_bufnr(0) or nil
end

--- What commands take to mean the project being worked on, with any more keys: the current file's, else that
--- of the page on show, else the current directory's.
function M.project(more)
  local near = vim.uri_from_fname(vim.fn.getcwd())
  return vim.tbl_extend("force", { uri = M.file() or vim.b.postil_folder or near, near = near }, more or {})
end

--- The project, with the cursor if it is in a file. A notebook's lines are not its file's, so it counts as a whole.
---@return table
function M.here()
  local file = M.file()
  if M.is_file(0) and file and not vim.endswith(file, ".ipynb") then
    return M.project({ position = { line = vim.fn.line(".") - 1, character = 0 } })
  end
  return M.project({ whole_file = file and true })
end

--- The current directories: the global one, then those that `:tcd` and `:lcd` have set.
---@return lsp.WorkspaceFolder[]
function M.folders()
  local paths = { vim.fn.getcwd(-1, -1) }
  for _, window in ipairs(vim.fn.getwininfo()) do
    local path = vim.fn.getcwd(window.winnr, window.tabnr)
    if not vim.list_contains(paths, path) then
      table.insert(paths, path)
    end
  end
  return vim.tbl_map(function(path)
    return { uri = vim.uri_from_fname(path), name = path }
  end, paths)
end

return M
