-- Plugin managers take a repository's root for a Neovim plugin. This hands over to the one in editors/nvim.
local root = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h:h")
local plugin = root .. "/editors/nvim"
vim.opt.runtimepath:append(plugin)
dofile(plugin .. "/plugin/postil.lua")
