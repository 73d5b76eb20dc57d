-- While a command that writes at once is being typed, a line above it names where that goes.
local flags = require("postil.flags")
local server = require("postil.server")
local ui = require("postil.ui")

local M = {}

local KINDS = { remember = "lesson", checkpoint = "checkpoint" }
local ON_THE_OPEN_MEMORY = { "confirm", "forget", "retire" }
local window, asked ---@type integer?, table?

function M.hide()
  asked = nil
  if window then
    ui.close(window)
    window = nil
  end
end

---@param line string The command line so far.
function M.follow(line)
  local name, text = line:match("Pos%a*!?%s+(%a+)%s*(.*)$")
  local is_change = vim.list_contains(ON_THE_OPEN_MEMORY, name)
  local fields = is_change and {} or KINDS[name] and flags.parse(text)
  if not fields then
    return M.hide()
  end
  fields.kind = name == "remember" and fields.kind or KINDS[name]
  if vim.deep_equal(fields, asked) then
    return
  end
  asked = fields
  server.ask(
    is_change and "show" or "destination",
    vim.tbl_extend("force", server.here(), fields),
    function(to)
      if asked ~= fields then
        return
      end
      M.hide()
      local buffer, said =
        ui.scratch("postil-hint"),
        (is_change and " Changes this memory, in %s " or " Saves to %s "):format(to.place)
      ui.fill(buffer, said)
      asked = fields
      window = ui.float(buffer, false, {
        row = vim.o.lines - math.max(1, vim.o.cmdheight) - 1,
        col = 0,
        width = vim.fn.strdisplaywidth(said),
        height = 1,
        border = "none",
        focusable = false,
        noautocmd = true,
      })
      vim.cmd.redraw()
    end,
    function() end
  )
end

return M
