if vim.g.loaded_postil then
  return
end
vim.g.loaded_postil = true

if vim.fn.has("nvim-0.11") == 0 then
  vim.notify("Postil needs Neovim 0.11 or later.", vim.log.levels.ERROR)
  return
end

vim.api.nvim_create_user_command("Postil", function(call)
  require("postil.commands").run(call)
end, {
  nargs = "*",
  range = true,
  bang = true,
  desc = "Recall, remember and review the memories of this project",
  complete = function(typed, line)
    return require("postil.commands").complete(typed, line)
  end,
})

local mapped = [[
  recall here why suggest keep seen browse resume standup remember checkpoint plan review tidy lens run step log
  entries replace versions confirm retire forget helpful unhelpful promote propose merge discard sync
]]
for name in mapped:gmatch("%S+") do
  vim.keymap.set("n", ("<Plug>(postil-%s)"):format(name), function()
    require("postil.commands").run_mapped(name)
  end, { desc = "Postil " .. name })
end
for name in ("recall why seen remember"):gmatch("%S+") do
  vim.keymap.set("x", ("<Plug>(postil-%s)"):format(name), (":Postil %s<CR>"):format(name), { silent = true })
end

for name, link in pairs({
  PostilLens = "Comment",
  PostilDrift = "DiagnosticWarn",
  PostilDone = "DiagnosticOk",
  PostilBadge = "Comment",
  PostilKey = "Special",
  PostilSelected = "Visual",
}) do
  vim.api.nvim_set_hl(0, name, { link = link, default = true })
end

local function serve(buffer)
  vim.schedule(function()
    require("postil.server").serve(buffer)
  end)
end

vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile", "BufWritePost" }, {
  group = vim.api.nvim_create_augroup("postil", {}),
  callback = function(event)
    serve(event.buf)
  end,
})

vim.api.nvim_create_autocmd({ "CmdlineChanged", "CmdlineLeave" }, {
  group = "postil",
  pattern = ":",
  callback = function(event)
    local line = event.event == "CmdlineChanged" and vim.fn.getcmdline() or ""
    if package.loaded["postil.hint"] or line:match("Pos%a*!?%s") then
      require("postil.hint").follow(line)
    end
  end,
})

-- A plugin manager may load this after the first files.
for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
  serve(buffer)
end
