-- The tree of every memory, or of a playbook's entries. The server gives one level at a time.
local server = require("postil.server")
local ui = require("postil.ui")

local M = {}

local WIDTH = 60
local namespace = vim.api.nvim_create_namespace("postil.tree")

---@class postil.Tree
---@field buffer integer
---@field origin integer
---@field asked table<string, table> The argument that gives each opened node's children, by the node's path.
---@field replies table<string, table>
---@field is_open table<string, boolean>
---@field rows table[] What each line shows.
local Tree = {}
Tree.__index = Tree

function Tree:fetch(path, argument)
  self.asked[path] = argument
  server.ask("browse", argument, function(reply)
    if not vim.api.nvim_buf_is_valid(self.buffer) or self.asked[path] ~= argument then
      return
    end
    self.replies[path] = reply
    for _, node in ipairs(reply.nodes) do
      local own = path .. "/" .. node.id
      if node.expanded and self.is_open[own] == nil then
        self.is_open[own] = true
        self:fetch(own, node.below)
      end
    end
    self:draw()
  end, function(message)
    self.replies[path] = { nodes = { { id = "!", label = (message:gsub("\n", " ")) } } }
    if vim.api.nvim_buf_is_valid(self.buffer) then
      self:draw()
    end
  end)
end

function Tree:collect(path, depth)
  local reply = self.replies[path] or { nodes = { { id = "…", label = "Loading…" } } }
  for _, node in ipairs(reply.nodes) do
    local own = path .. "/" .. node.id
    table.insert(self.rows, { node = node, path = own, depth = depth })
    if node.below and self.is_open[own] then
      self:collect(own, depth + 1)
    end
  end
  if reply.more then
    local node = { label = "Show more", description = ("%d not shown"):format(reply.omitted) }
    table.insert(self.rows, { node = node, path = path, depth = depth, more = reply.more })
  end
end

function Tree:draw()
  self.rows = {}
  self:collect("", 0)
  local lines = vim.tbl_map(function(row)
    local mark = row.node.below and (self.is_open[row.path] and "▾ " or "▸ ") or "  "
    return ("  "):rep(row.depth) .. mark .. row.node.label
  end, self.rows)
  ui.fill(
    self.buffer,
    #lines > 0 and lines or { "Nothing here yet.", ":Postil suggest finds some", "in git's history." }
  )
  vim.b[self.buffer].postil_folder = self.replies[""].folder
  vim.api.nvim_buf_clear_namespace(self.buffer, namespace, 0, -1)
  for index, row in ipairs(self.rows) do
    local said = { virt_text = { { row.node.description or "", "PostilBadge" } }, hl_mode = "combine" }
    vim.api.nvim_buf_set_extmark(self.buffer, namespace, index - 1, 0, said)
  end
end

---@param opens boolean Whether a memory is opened, even one with entries below it.
function Tree:choose(opens)
  local row = self.rows[vim.fn.line(".")]
  if not row then
    return
  elseif row.more then
    self:fetch(row.path, row.more)
  elseif row.node.memory and opens then
    ui.leave_for(self.origin)
    require("postil.recall").open(row.node.memory)
  elseif row.node.below then
    self.is_open[row.path] = not self.is_open[row.path]
    self:fetch(row.path, self.asked[row.path] or row.node.below)
    self:draw()
  end
end

--- `argument` is that of `postil.browse`.
function M.open(argument)
  if not server.start() then
    return
  end
  local origin, buffer = vim.api.nvim_get_current_win(), ui.scratch("postil-tree")
  local place = { split = "left", win = -1, width = math.min(WIDTH, math.floor(vim.o.columns / 2)) }
  local window = vim.api.nvim_open_win(buffer, true, place)
  local tree = setmetatable(
    { buffer = buffer, origin = origin, asked = {}, replies = {}, is_open = {}, rows = {} },
    Tree
  )
  ui.readable(window)
  server.mark_when_stopped(buffer)
  vim.wo[window][0].cursorline = true
  vim.wo[window][0].statusline = " Postil%="
    .. ui.key_line({ { "⏎", "open" }, { "Tab", "fold" }, { "q", "close" } })
  ui.fill(buffer, "Loading…")
  ui.map(buffer, "n", {
    ["<CR>"] = function()
      tree:choose(true)
    end,
    ["<Tab>"] = function()
      tree:choose(false)
    end,
    q = function()
      ui.close(vim.api.nvim_get_current_win())
    end,
  })
  vim.api.nvim_create_autocmd("User", {
    pattern = "PostilChanged",
    callback = function()
      if not vim.api.nvim_buf_is_valid(buffer) then
        return true
      end
      for path, asked in pairs(tree.asked) do
        if path == "" or tree.is_open[path] then
          tree:fetch(path, asked)
        end
      end
    end,
  })
  tree:fetch("", argument)
end

return M
