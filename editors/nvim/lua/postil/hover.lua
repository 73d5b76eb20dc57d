-- `K`. Neovim gives it to any server that hovers, though Postil has nothing to say about most words.
local M = {}

local function look_up(client, buffer)
  local count, window = vim.v.count > 0 and vim.v.count or "", vim.api.nvim_get_current_win()
  local function usual()
    local done, failure = pcall(vim.cmd.normal, { count .. "K", bang = true })
    if not done then
      vim.notify((tostring(failure):gsub("^.*Vim%(?%a*%)?:", "")), vim.log.levels.ERROR)
    end
  end
  local others = vim.iter(vim.lsp.get_clients({ bufnr = buffer, method = "textDocument/hover" }))
  if others:any(function(each)
    return each.name ~= "postil"
  end) then
    return vim.lsp.buf.hover()
  elseif not client or not vim.lsp.buf_is_attached(buffer, client.id) then
    return usual()
  end
  local params = vim.lsp.util.make_position_params(window, client.offset_encoding)
  client:request("textDocument/hover", params, function(_, found)
    local is_there = vim.api.nvim_get_current_win() == window
      and vim.deep_equal(params, vim.lsp.util.make_position_params(window, client.offset_encoding))
    if is_there then
      (found and vim.lsp.buf.hover or usual)()
    end
  end, buffer)
end

--- Replace Neovim's own mapping, and no one else's, with one that falls back on what `K` did before.
function M.keep_keyword_lookup(buffer)
  local is_neovims = vim.iter(vim.api.nvim_buf_get_keymap(buffer, "n")):any(function(map)
    return map.lhs == "K" and map.desc == "vim.lsp.buf.hover()"
  end)
  if is_neovims then
    vim.keymap.set("n", "K", function()
      look_up(require("postil.server").client(), buffer)
    end, { buffer = buffer, desc = "Hover, else look the keyword up" })
  end
end

return M
