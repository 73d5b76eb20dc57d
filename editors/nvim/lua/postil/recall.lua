-- Finding memories: by words, by the code at the cursor, by an error, and the briefing.
local picker = require("postil.picker")
local place = require("postil.place")
local results = require("postil.results")
local server = require("postil.server")
local ui = require("postil.ui")

local M = {}

local TERMINAL_LINES = 200

--- Open a row's memory, which counts as an access.
function M.open(row, split)
  ui.edit(row.uri, split)
  server.ask("open", server.target(row, { show = false }))
end

--- `search` is an argument of `postil.recall`, with a `title`.
---@param more? table More of the picker's options.
function M.search(search, more)
  local title = search.title or "Recall"
  search = vim.tbl_extend("keep", search, place.here())
  search.commits = not (more and more.on_choice) -- Only a memory can be forgotten, run or promoted.
  if search.raw then
    local lines = vim.split(vim.trim(search.query), "\n")
    title = ("%s  %s"):format(title, vim.fn.strtrans(vim.trim(lines[#lines])))
  end
  picker.open(vim.tbl_extend("force", { title = title, search = search, on_choice = M.open }, more or {}))
end

---@param call postil.Call
function M.recall(call)
  local typed = call.text ~= "" and call.text
    or call.selected and vim.trim(call.selected:gsub("%s+", " "))
    or nil
  if not call.bang then
    local word = vim.fn.expand("<cword>")
    return M.search({}, { typed = typed, suggestion = not typed and word:match("%w") and word or nil })
  end
  local search =
    vim.tbl_extend("force", place.here(), { query = typed or "*", limit = 500, budget = 0, commits = false })
  server.ask("recall", search, function(reply)
    if #reply.memories == 0 then
      return ui.tell(reply.indexing and "Nothing yet: still indexing." or "No memory matches.")
    end
    results.to_quickfix(search.query, reply.memories)
  end)
end

function M.here()
  if not place.file() then
    return ui.fail("This window shows no file. Go to one that does, to recall the memories about its code.")
  end
  M.search({ here = true, title = "Memories about this code" })
end

---@param call postil.Call
function M.why(call)
  if not place.file() then
    return ui.fail("This window shows no file. Go to one that does, to ask why its code is there.")
  end
  M.search(vim.tbl_extend("force", call.place, { here = true, why = true, title = "Why is this here?" }))
end

--- Save the commit that is named, or one that the user picks.
---@param call postil.Call
function M.keep(call)
  local function keep(row)
    server.ask("keep", { commit = row.commit, folder = row.folder }, ui.report)
  end
  if call.text ~= "" then
    return server.ask("keep", place.project({ commit = call.text }), ui.report)
  end
  server.ask("destination", place.project({ history = true }), function(to)
    local title = ("Keep which commit as a memory, in %s?"):format(to.place)
    M.search({ history = true, folder = to.folder, title = title }, { on_choice = keep })
  end)
end

--- The text given or selected, else the diagnostics of this line, else the end of a terminal's output.
---@param call postil.Call
function M.seen(call)
  local text = call.text ~= "" and call.text or call.selected
  if not text and vim.bo.buftype == "terminal" then
    local last = vim.fn.prevnonblank("$")
    text = table.concat(vim.api.nvim_buf_get_lines(0, math.max(0, last - TERMINAL_LINES), last, false), "\n")
  end
  text = text
    or vim
      .iter(vim.diagnostic.get(0, { lnum = vim.fn.line(".") - 1 }))
      :map(function(each)
        return each.source ~= "postil" and each.message or nil
      end)
      :join("\n")
  if vim.trim(text) == "" then
    return ui.fail("Put the cursor on a diagnostic, or select the text of an error.")
  end
  M.search({ query = text, raw = true, title = "Seen this before?" })
end

return M
