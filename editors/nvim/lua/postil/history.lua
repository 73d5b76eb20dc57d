-- Git's history: why a line is there, commits in the picker, and keeping one as a memory.
local page = require("postil.page")
local server = require("postil.server")
local ui = require("postil.ui")

local M = {}

--- The picker's rows beneath the memories. Each has its own preview, and its own `action`.
function M.rows(reply)
  local rows = vim.tbl_map(function(commit)
    local function open()
      page.commit({ commit = commit.commit, folder = commit.folder })
    end
    local badges = { commit.badges[1], commit.badges[2], commit.reverted_by and "reverted" or nil }
    return vim.tbl_extend("force", commit, { badges = badges, action = open })
  end, reply.history or {})
  if reply.suggests then
    table.insert(rows, {
      label = "Suggest memories from git's history",
      badges = { "no memory yet" },
      markdown = "Many commits say why the code is as it is. Choose this to go through the best.",
      action = function()
        page.suggest(reply.suggests)
      end,
    })
  end
  return rows
end

--- Save a commit as a memory.
---@param target { commit: string, folder?: string, uri?: string }
function M.keep(target)
  server.ask("keep", { commit = target.commit, folder = target.folder, uri = target.uri }, function(row)
    ui.tell(row.message)
  end)
end

return M
