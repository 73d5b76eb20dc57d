-- Acting on one memory: the open one, else one that is picked.
local place = require("postil.place")
local recall = require("postil.recall")
local server = require("postil.server")
local ui = require("postil.ui")

local M = {}

local forgotten ---@type table?

--- Call `action` with the row of the memory in this buffer, if it suits, else with one that the user picks.
--- Its second argument says whether it is the open one.
---@param search? table Narrows the choice by `kind` or `scope`.
function M.with_memory(title, search, action)
  local here = place.here()
  local function pick()
    recall.search(vim.tbl_extend("force", search or {}, here, { title = title }), {
      on_choice = function(row)
        action(row, false)
      end,
    })
  end
  server.ask("show", here, function(row)
    if search and search.kind and search.kind ~= row.kind then
      return pick()
    end
    action(row, true)
  end, pick)
end

--- `:Postil restore` undoes it. A row with a `revision` is retired only if it is still as that shows it.
function M.retire(row, on_done, on_failure)
  server.ask("retire", server.target(row, { revision = row.revision }), function(retired)
    forgotten = retired
    if on_done then
      on_done(retired)
    end
    ui.tell(":Postil restore undoes this. " .. retired.message)
  end, on_failure)
end

function M.forget(row)
  server.ask("forget", server.target(row), function(gone)
    forgotten = gone
    ui.tell(":Postil restore undoes this. " .. gone.message)
  end)
end

---@param name string Empty for the last one forgotten or retired here.
function M.restore(name)
  if name == "" and not forgotten then
    return ui.fail("Name the memory to bring back: :Postil restore ID")
  end
  if name == "" and forgotten and forgotten.was then
    return server.ask("reinstate", server.target(forgotten, { was = forgotten.was }), ui.report)
  end
  server.ask(
    "restore",
    name ~= "" and { uri = place.here().uri, ref = name } or server.target(forgotten),
    ui.report
  )
end

function M.feedback(row, helpful)
  server.ask("feedback", server.target(row, { helpful = helpful }), ui.report)
end

---@param team? string
function M.promote(row, to, team)
  if to == "team" then
    return require("postil.teams").propose(row, team)
  end
  server.ask("promote", server.target(row, { to = to }), ui.report)
end

--- Ask where to promote a memory. Even a single choice is asked, so that its place is named first.
---@param only? string The one scope to offer.
function M.choose_promotion(row, only)
  server.ask("promotions", server.target(row), function(reply)
    local choices = vim.tbl_filter(function(choice)
      choice.label = ("%s: %s"):format(choice.label, choice.description)
      return choice.to == (only or choice.to)
    end, reply.choices)
    if #choices == 0 then
      return M.promote(row, only) -- The refusal says what is lacking.
    end
    table.insert(choices, { label = "Leave it" })
    ui.choose("Promote to", choices, "label", function(choice)
      return choice.to and M.promote(row, choice.to, choice.team)
    end)
  end)
end

return M
