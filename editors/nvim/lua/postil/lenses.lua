-- Postil's code lenses. Neovim's own display cannot be turned on for one server alone, so these are drawn here.
local ui = require("postil.ui")

local M = {}

local PAUSE_MS = 150
local namespace = vim.api.nvim_create_namespace("postil.lenses")

local function colour(title)
  if vim.startswith(title, "⚠") or vim.startswith(title, "✗") then
    return "PostilDrift"
  end
  return vim.startswith(title, "✓") and "PostilDone" or "PostilLens"
end

---@param on_lenses fun(by_line: table<integer, lsp.Command[]>)
local function fetch(client, buffer, on_lenses)
  local params = { textDocument = { uri = vim.uri_from_bufnr(buffer) } }
  local tick = vim.b[buffer].changedtick
  client:request("textDocument/codeLens", params, function(_, lenses)
    if vim.api.nvim_buf_is_loaded(buffer) and tick == vim.b[buffer].changedtick then
      local by_line = vim.defaulttable()
      for _, lens in ipairs(lenses or {}) do
        table.insert(by_line[lens.range.start.line], lens.command)
      end
      on_lenses(by_line)
    end
  end, buffer)
end

local function drawn_by_neovim(client, buffer)
  if vim.fn.has("nvim-0.12") == 1 then
    return vim.lsp.codelens.is_enabled({ bufnr = buffer })
  end
  local theirs = vim.api.nvim_get_namespaces()["nvim.lsp.codelens:" .. client.id]
  return theirs ~= nil and #vim.api.nvim_buf_get_extmarks(buffer, theirs, 0, -1, { limit = 1 }) > 0
end

local function draw(buffer, line, commands)
  local text = vim.api.nvim_buf_get_lines(buffer, line, line + 1, false)[1]
  if not text then
    return
  end
  local chunks = { { (" "):rep(line == 0 and 1 or vim.fn.strdisplaywidth(text:match("^%s*"))) } }
  for index, command in ipairs(commands) do
    table.insert(chunks, { index > 1 and "  │  " or "", "LspCodeLensSeparator" })
    table.insert(chunks, { command.title, colour(command.title) })
  end
  -- A line above the first would be out of sight.
  local place = line == 0 and { virt_text = chunks } or { virt_lines = { chunks }, virt_lines_above = true }
  vim.api.nvim_buf_set_extmark(buffer, namespace, line, 0, place)
end

function M.refresh(client, buffer)
  if client:is_stopped() or not vim.api.nvim_buf_is_loaded(buffer) or vim.fn.bufwinid(buffer) == -1 then
    return
  end
  fetch(client, buffer, function(by_line)
    vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
    for line, commands in pairs(drawn_by_neovim(client, buffer) and {} or by_line) do
      draw(buffer, line, commands)
    end
  end)
end

--- Keep a buffer's lenses current while it is on show.
function M.follow(client, buffer)
  local latest = 0
  vim.api.nvim_create_autocmd({ "BufEnter", "BufWinEnter", "TextChanged", "TextChangedI", "BufWritePost" }, {
    group = vim.api.nvim_create_augroup("postil.lenses." .. buffer, {}),
    buffer = buffer,
    callback = function()
      latest = latest + 1
      local own = latest
      vim.defer_fn(function()
        if own == latest then
          M.refresh(client, buffer)
        end
      end, PAUSE_MS)
    end,
  })
  M.refresh(client, buffer)
end

function M.clear()
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  end
end

--- Act on the lenses of the cursor's line, else on the nearest above it.
function M.run()
  local client, buffer = require("postil.server").client(), vim.api.nvim_get_current_buf()
  if not client then
    return ui.fail("The server is not running, so there are no lenses. :Postil restart starts it.")
  elseif not vim.lsp.buf_is_attached(buffer, client.id) then
    return ui.tell("There is no lens here.")
  end
  local line = vim.fn.line(".") - 1
  fetch(client, buffer, function(by_line)
    while line > 0 and #by_line[line] == 0 do
      line = line - 1
    end
    if #by_line[line] == 0 then
      return ui.tell("There is no lens here.")
    end
    ui.choose("Postil", by_line[line], "title", require("postil.server").run)
  end)
end

return M
