-- A page whose text and actions come from the server: Resume, Stand-up, Versions or a run log. It stays current.
local server = require("postil.server")
local ui = require("postil.ui")

local M = {}

local OPENS_A_FILE = {
  "postil.open",
  "postil.keep.edit",
  "postil.layer",
  "postil.client.replace",
  "postil.client.plan",
  "postil.client.run",
}
local namespace = vim.api.nvim_create_namespace("postil.page")

--- The one page on show.
---@type { buffer: integer, origin: integer, name: string, argument: table, served: table, blocks: table[] }?
local page

local function window_of()
  local window = page and vim.api.nvim_buf_is_valid(page.buffer) and vim.fn.bufwinid(page.buffer) or -1
  return window ~= -1 and window or nil
end

local function draw(shown, served)
  local lines, starts = {}, {}
  shown.served, shown.blocks = served, {}
  for index, block in ipairs(served.blocks) do
    local is_item = vim.startswith(block.markdown, "- ")
    if index > 1 and not (is_item and vim.startswith(served.blocks[index - 1].markdown, "- ")) then
      table.insert(lines, "")
    end
    starts[index] = #lines
    for line in vim.gsplit(block.markdown, "\n") do
      table.insert(lines, line)
      shown.blocks[#lines] = block
    end
  end
  ui.fill(shown.buffer, lines)
  vim.b[shown.buffer].postil_folder = served.folder
  vim.api.nvim_buf_clear_namespace(shown.buffer, namespace, 0, -1)
  for index, block in ipairs(served.blocks) do
    local titles = vim.tbl_map(function(action)
      return action.title
    end, block.actions)
    if #titles > 0 then
      local said = table.concat(titles, " │ ")
      local chunks = { { " ⏎", "PostilKey" }, { said == "Open" and "" or " " .. said, "PostilLens" } }
      local place = { virt_text = chunks, virt_text_pos = "inline" }
      vim.api.nvim_buf_set_extmark(shown.buffer, namespace, starts[index], #lines[starts[index] + 1], place)
    end
  end
end

local function act()
  local shown = assert(page, "no page is on show")
  local block = shown.blocks[vim.fn.line(".")]
  if not block or #block.actions == 0 then
    return ui.tell("There is nothing to do on this line.")
  end
  ui.choose(block.place and "Saves to " .. block.place or "Postil", block.actions, "title", function(action)
    if vim.list_contains(OPENS_A_FILE, action.command) then
      ui.leave_for(shown.origin)
    end
    server.run(action)
  end)
end

local function copy()
  local text = page and page.served.text
  if text then
    local has_clipboard = vim.fn.has("clipboard") == 1
    vim.fn.setreg('"', text)
    if has_clipboard then
      vim.fn.setreg("+", text)
    end
    ui.tell(
      has_clipboard and "Copied as plain text." or "Yanked as plain text. Neovim has no clipboard here."
    )
  end
end

local function refresh()
  local shown = page
  if not shown or not window_of() then
    return true
  end
  local argument = shown.argument
  server.ask(shown.name, argument, function(served)
    if window_of() and shown.argument == argument and not vim.deep_equal(served, shown.served) then
      draw(shown, served)
    end
  end, function() end)
end

local function create()
  local origin, buffer = vim.api.nvim_get_current_win(), ui.scratch("markdown")
  local window =
    vim.api.nvim_open_win(buffer, true, { split = vim.o.columns >= 120 and "right" or "below", win = -1 })
  ui.readable(window)
  server.mark_when_stopped(buffer)
  ui.map(buffer, "n", {
    ["<CR>"] = act,
    c = copy,
    q = function()
      ui.close(vim.api.nvim_get_current_win())
    end,
  })
  local group = vim.api.nvim_create_augroup("postil.page", {})
  vim.api.nvim_create_autocmd("User", { group = group, pattern = "PostilChanged", callback = refresh })
  return { buffer = buffer, origin = origin }
end

---@param name string The server's command, without "postil.".
local function show(name, argument)
  server.ask(name, argument, function(served)
    local is_longer = window_of() and page and page.name == name and argument.checkpoints
    page = window_of() and page or create()
    local window = vim.fn.bufwinid(page.buffer)
    page.name, page.argument = name, vim.tbl_extend("force", argument, { folder = served.folder })
    draw(page, served)
    vim.api.nvim_set_current_win(window)
    if not is_longer then
      vim.api.nvim_win_set_cursor(window, { 1, 0 })
    end
    local keys = { { "⏎", "act" }, { "q", "close" }, served.text and { "c", "copy" } or nil }
    vim.wo[window][0].statusline = (" Postil: %s%%=%s"):format(name, ui.key_line(keys))
  end)
end

function M.resume(argument)
  show("resume", argument)
end

function M.standup(argument)
  show("standup", argument)
end

function M.versions(row)
  show("versions", server.target(row))
end

function M.commit(argument)
  show("commit", argument)
end

function M.suggest(argument)
  show("suggest", argument)
end

function M.run_log(row)
  show("run.log", server.target(row))
end

return M
