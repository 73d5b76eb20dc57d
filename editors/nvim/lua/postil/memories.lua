-- Acting on one memory: the open one, else one that is picked.
local recall = require("postil.recall")
local server = require("postil.server")
local ui = require("postil.ui")

local M = {}

local forgotten ---@type table?

local function report(row)
  ui.tell(row.message)
end

--- Call `action` with the row of the memory in this buffer, if it suits, else with one that the user picks.
---@param search? table Narrows the choice by `kind` or `scope`.
function M.with_memory(title, search, action)
  local here = server.here()
  local function pick()
    recall.search(vim.tbl_extend("force", search or {}, here, { title = title }), { on_choice = action })
  end
  server.ask("show", here, function(row)
    if search and search.kind and search.kind ~= row.kind then
      return pick()
    end
    action(row)
  end, pick)
end

---@return boolean asked
function M.change(name, row, on_done, on_failure)
  server.ask(name, server.target(row), on_done or report, on_failure)
  return true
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
  M.change("forget", row, function(gone)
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
    return server.ask("reinstate", server.target(forgotten, { was = forgotten.was }), report)
  end
  server.ask(
    "restore",
    name ~= "" and { uri = server.here().uri, ref = name } or server.target(forgotten),
    report
  )
end

function M.feedback(row, helpful)
  server.ask("feedback", server.target(row, { helpful = helpful }), report)
end

---@param to? string
---@param team? string
function M.promote(row, to, team)
  local function promote(where)
    if where.to == "team" then
      return require("postil.teams").propose(row, where.team)
    end
    server.ask("promote", server.target(row, { to = where.to }), report)
  end
  if to or row.scope == "team" then
    return promote({ to = to or "team", team = team })
  end
  server.ask("status", { uri = row.folder }, function(status)
    local choices = row.scope ~= "project"
        and { { label = ("This project, %s"):format(status.name), to = "project" } }
      or {}
    for _, name in ipairs(status.teams) do
      table.insert(choices, { label = "The team " .. name, to = "team", team = name })
    end
    if row.scope == "project" then
      table.insert(choices, { label = "Only you (private)", to = "private" })
    end
    -- Taking a memory back is never done unasked, as the one choice that is left.
    if #choices == 1 and row.scope == "project" then
      table.insert(choices, { label = "Leave it" })
    end
    ui.choose("Promote to", choices, "label", function(choice)
      return choice.to and promote(choice)
    end)
  end)
end

return M
