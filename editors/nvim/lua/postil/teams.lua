-- Teams: syncing them, and sending a draft back. Postil pushes nothing; the user runs that command.
local server = require("postil.server")
local ui = require("postil.ui")

local M = {}

function M.sync(call)
  ui.tell("Syncing teams…")
  server.ask("team.sync", { uri = call.place.uri, team = call.words[1] }, function(reply)
    vim.cmd.redraw()
    ui[reply.failed and "warn" or "tell"](reply.message)
  end)
end

--- The command waits there for Enter.
local function type_in_terminal(command)
  vim.cmd("botright 10split | terminal")
  vim.api.nvim_chan_send(vim.bo.channel, command)
  vim.cmd.startinsert()
end

function M.merge(row)
  server.ask("team.merge", server.target(row), function(reply)
    ui.edit(reply.uri)
    vim.cmd("silent! checktime")
    pcall(vim.api.nvim_win_set_cursor, 0, { reply.conflict or vim.fn.line("."), 0 })
    ui.tell(reply.message)
  end)
end

function M.discard(row)
  server.ask("team.discard", server.target(row), ui.report)
end

---@param team? string
---@param force? boolean
function M.propose(row, team, force)
  server.ask("team.propose", server.target(row, { team = team, force = force }), function(reply)
    if reply.obstacle == "conflict" then
      ui.offer(reply.message, "Merge the team's text into mine", function()
        M.merge(row)
      end)
    elseif reply.obstacle then
      ui.offer(reply.message, "Propose it anyway", function()
        M.propose(row, team, true)
      end)
    else
      ui.offer(reply.message, "Put the command in a terminal", function()
        type_in_terminal(table.concat(reply.promotion.commands, " && "))
        if reply.promotion.url then
          ui.tell("Once it is pushed: " .. reply.promotion.url)
        end
      end)
    end
  end)
end

--- A run has ended on a draft. Nobody who is typing is interrupted.
function M.offer(_, offer)
  vim.defer_fn(function()
    if vim.api.nvim_get_mode().mode:match("^[iRc]") then
      return ui.tell(offer.message .. " :Postil propose")
    end
    ui.offer(offer.message, "Propose it", function()
      M.propose(offer)
    end)
  end, 100)
end

return M
