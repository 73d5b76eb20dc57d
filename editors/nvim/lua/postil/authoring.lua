-- Saving new memories. Each prompt names the workspace and the scope that they go to.
local server = require("postil.server")
local ui = require("postil.ui")

local M = {}

local function merged(...)
  return vim.tbl_extend("force", ...)
end

--- Send a command that saves `typed`. If it is refused, that text is not lost.
local function save_typed(name, argument, typed)
  server.ask(name, argument, ui.report, function(message)
    vim.fn.histadd("input", typed)
    ui.fail(message .. " Your text is in the prompt's history.")
  end)
end

--- Say what a note would be tied to, given the answer of `postil.anchor`.
local function tied_to(anchor)
  if anchor.quote then
    return ("at “%s” (! first for its symbol)"):format(ui.fit(anchor.quote, 30))
  end
  return anchor.at and "at " .. (anchor.at:match("[^/]*#.*$") or anchor.at) or "not tied to any code"
end

--- `given` has `uri`, with `range` or `position`, and may have `kind` and `scope`.
---@param text? string
function M.remember(given, text)
  local function save(said)
    local rest = said:match("^!%s+(.+)") -- It asks for the whole symbol, and not just the statement.
    local fields = { text = rest or said, whole_symbol = rest ~= nil }
    save_typed("remember", merged(given, fields), said)
  end
  if text and text ~= "" then
    return save(text)
  end
  server.ask("destination", given, function(to)
    server.ask("anchor", given, function(anchor)
      ui.prompt(("Remember in %s, %s"):format(to.place, tied_to(anchor)), save)
    end)
  end)
end

--- Ask for a title, and show a buffer that becomes the memory's file only when it is written.
local function write(given, question, title, suggestion)
  server.ask("destination", given, function(to)
    local function start(chosen)
      server.ask("template", merged(given, { title = chosen }), function(unwritten)
        ui.edit(unwritten.uri)
        if vim.bo.modified then
          return
        end
        vim.api.nvim_buf_set_lines(0, 0, -1, false, vim.split(unwritten.text:gsub("\n$", ""), "\n"))
        vim.api.nvim_create_autocmd("BufWritePre", {
          buffer = 0,
          callback = function(event)
            vim.fn.mkdir(vim.fs.dirname(event.match), "p")
          end,
        })
        vim.fn.search("^# ", "cw")
        ui.tell((":write saves it to %s."):format(to.place))
      end)
    end
    if title ~= "" then
      return start(title)
    end
    ui.prompt(question:format(to.place), start, suggestion)
  end)
end

--- Only a range is anchored: where the cursor happens to be says nothing about a new page.
function M.new(given, title)
  given.position, given.whole_file = nil, nil
  write(given, ("Title of the %s, for %%s"):format(given.kind or "lesson"), title)
end

--- Start the memory that supersedes this one.
function M.replace(target, title)
  server.ask("show", server.target(target), function(old)
    write(server.target(old), "Title of its successor, for %s", title or "", old.label)
  end)
end

--- `given` has `uri` or `folder`, and may have `scope`.
---@param text? string
function M.checkpoint(given, text)
  local where = { uri = given.uri, folder = given.folder, near = given.near, scope = given.scope }
  local function save(summary, following)
    save_typed("checkpoint", merged(where, { text = summary, next = following }), summary)
  end
  if text and text ~= "" then
    return save(text)
  end
  server.ask("destination", merged(where, { kind = "checkpoint" }), function(to)
    ui.prompt(("For %s. Where does the work stand"):format(to.place), function(summary)
      vim.ui.input({ prompt = "Next step (optional): " }, function(following)
        vim.cmd.redraw()
        save(summary, following ~= "" and following or nil)
      end)
    end)
  end)
end

local function new_plan(where, title)
  server.ask("destination", merged(where, { kind = "plan" }), function(to)
    ui.prompt(("New plan, in %s"):format(to.place), function(chosen)
      server.ask("plan.save", merged(where, { title = chosen }), function(plan)
        ui.edit(plan.uri)
        ui.report(plan)
      end)
    end, title)
  end)
end

--- Offer to make, open, finish or switch a plan. With a title, or no plan to act on, make one.
---@param title? string
function M.plan(given, title)
  local where = { uri = given.uri, folder = given.folder, near = given.near, scope = given.scope }
  server.ask("plans", where, function(found)
    if given.new or #found.choices == 1 or (title or "") ~= "" then
      return new_plan(merged(where, { saves = found.active and { found.active.uri } }), title)
    end
    for _, choice in ipairs(found.choices) do
      choice.label = ("%s  %s"):format(choice.title, choice.description)
    end
    ui.choose("Plan", found.choices, "label", server.run)
  end)
end

return M
