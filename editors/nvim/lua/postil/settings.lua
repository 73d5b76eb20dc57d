-- The options in `vim.g.postil`, and where the `postil` command is.
local M = {}

---@class postil.Settings
---@field cmd? string|string[]
---@field autostart "auto"|boolean
---@field lenses boolean
---@field diagnostics boolean
---@field completion boolean
---@field trusted "ask"|boolean

M.defaults = { autostart = "auto", lenses = true, diagnostics = true, completion = true, trusted = "ask" }

M.how_to_install = "Install it with pipx from its checkout, wheel or git URL, "
  .. "or name it in vim.g.postil = { cmd = ... }."

---@return postil.Settings
function M.get()
  return vim.tbl_extend("force", M.defaults, type(vim.g.postil) == "table" and vim.g.postil or {})
end

local FOLDER = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h:h:h")

--- Read one of the lists that this plugin shares with the VS Code extension.
---@return string[]
function M.shared_list(name)
  return vim.json.decode(table.concat(vim.fn.readfile(vim.fs.joinpath(FOLDER, name))))
end

--- The option, else the PATH, else the `postil` that installed this plugin.
---@return string[]? command
---@return string? complaint
function M.command()
  local chosen = M.get().cmd
  if chosen then
    local words = type(chosen) == "table" and chosen or { chosen }
    local program = vim.fs.normalize(tostring(words[1]))
    if vim.fn.executable(program) == 0 then
      return nil, ("vim.g.postil.cmd names %s, which cannot be run. Correct or remove it."):format(program)
    end
    return { program, unpack(words, 2) }
  end
  -- A relative entry of the PATH would let a cloned repository supply the program.
  local windows = vim.fn.has("win32") == 1
  local places = {}
  for folder in vim.gsplit(vim.env.PATH or "", windows and ";" or ":") do
    if folder:match("^[/\\]") or folder:match("^%a:") then
      table.insert(places, vim.fs.joinpath(folder, windows and "postil.exe" or "postil"))
    end
  end
  local note = FOLDER .. "/postil-path"
  vim.list_extend(places, vim.fn.filereadable(note) == 1 and vim.fn.readfile(note, "", 1) or {})
  for _, place in ipairs(places) do
    if vim.fn.executable(place) == 1 then
      return { place }
    end
  end
  return nil, "The postil command was not found. " .. M.how_to_install
end

function M.explain_trust()
  require("postil.ui").warn(
    'No step runs while the option trusted is false. Set it to "ask", then :Postil restart.'
  )
end

return M
