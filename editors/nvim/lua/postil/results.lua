-- A search's answer as the picker's rows, or as the quickfix list.
local page = require("postil.page")

local M = {}

--- Commits, or the way to suggestions. Each has its own preview, and its own `action`.
local function history_rows(reply)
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

--- The ways to finish a filter, then the memories, then the way to more of them, then commits.
function M.rows(reply)
  local rows = vim.tbl_map(function(offer)
    return { label = offer.label, badges = { offer.description }, query = offer.query }
  end, reply.offers or {})
  vim.list_extend(rows, reply.memories)
  local left = reply.total_matches - #reply.memories
  if left > 0 then
    table.insert(rows, { label = "Show more", badges = { ("%d not shown"):format(left) }, more = true })
  end
  if reply.folded then
    local label = ("Show %d that only share%s words"):format(reply.folded, reply.folded > 1 and "" or "s")
    table.insert(rows, { label = label, badges = {}, more = true })
  end
  return vim.list_extend(rows, history_rows(reply))
end

--- The count of matches, after what may make it too low.
function M.summary(reply)
  local notes = {
    reply.total_matches > #reply.memories and ("%d of %d"):format(#reply.memories, reply.total_matches)
      or tostring(#reply.memories),
  }
  local commits = #(reply.history or {})
  if commits > 0 then
    notes[reply.total_matches > 0 and 2 or 1] = ("%d commit%s"):format(commits, commits > 1 and "s" or "")
  end
  local problems = #reply.problems + (reply.problems_omitted or 0)
  if problems > 0 then
    table.insert(notes, 1, ("%d problem%s: see postil check"):format(problems, problems > 1 and "s" or ""))
  end
  if reply.indexing then
    table.insert(notes, 1, "still indexing")
  end
  return table.concat(notes, " · ")
end

function M.to_quickfix(title, rows)
  local items = vim.tbl_map(
    function(row)
      return {
        filename = vim.uri_to_fname(row.uri),
        lnum = 1,
        text = ("%s (%s)"):format(row.label, table.concat(row.badges, ", ")),
      }
    end,
    vim.tbl_filter(function(row)
      return row.uri
    end, rows)
  )
  vim.fn.setqflist({}, " ", { title = "Postil: " .. title, items = items })
  vim.cmd("botright copen")
end

return M
