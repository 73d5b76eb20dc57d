-- Tidying: duplicates, rules on the same code and stale memories, one group at a time in a tab page.
local place = require("postil.place")
local server = require("postil.server")
local ui = require("postil.ui")

local M = {}

local KEYS = { m = "merge", c = "confirm", r = "retire", s = "skip" }

local function page(group)
  local parts = {}
  for number, row in ipairs(group.memories) do
    parts[number] = #group.memories > 1 and row.markdown:gsub("^# ", ("# %d. "):format(number))
      or row.markdown
  end
  return table.concat(parts, "\n\n---\n\n")
end

local function choices(group, action)
  return vim.tbl_filter(function(each)
    return each.argument.action == action
  end, group.choices)
end

local function hints(group, can_undo)
  local keys = vim.tbl_filter(function(key)
    return #choices(group, KEYS[key]) > 0
  end, { "m", "c", "r", "s" })
  vim.list_extend(keys, can_undo and { "u", "e", "n", "q" } or { "e", "n", "q" })
  local names = vim.tbl_extend("force", KEYS, { u = "undo", e = "edit", n = "next", q = "quit" })
  return ui.key_line(vim.tbl_map(function(key)
    return { key, names[key] }
  end, keys))
end

local function go_through(first)
  local reply, passed, undoable, origin = first, 0, {}, vim.api.nvim_get_current_win()
  local buffer, busy = ui.scratch("markdown"), false
  vim.cmd(("tab sbuffer %d"):format(buffer))
  local window = vim.api.nvim_get_current_win()
  ui.readable(window)
  pcall(vim.api.nvim_buf_set_name, buffer, "postil:tidy")

  local function close()
    ui.close(window)
    ui.return_to(origin)
  end
  local function show(said)
    local group = reply.groups[1]
    if not vim.api.nvim_buf_is_valid(buffer) then
      return
    end
    ui.fill(buffer, group and page(group) or "That was all.")
    local heading = group and ("%s  %d of %d"):format(group.why, passed + 1, reply.total) or "Tidy"
    vim.wo[window][0].winbar = " " .. heading:gsub("%%", "%%%%")
    vim.wo[window][0].statusline = hints(group or { choices = {} }, #undoable > 0)
    vim.api.nvim_win_set_cursor(window, { 1, 0 })
    if said then
      ui.tell(said)
    end
  end
  local function failed(message)
    busy = false
    ui.fail(message)
  end
  --- Until the next group is on show, a second press does nothing.
  local function refresh(said)
    busy = true
    server.ask("tidy", { folder = first.folder, start = passed, limit = 1 }, function(result)
      reply, busy = result, false
      show(said)
    end, failed)
  end
  local function send(name, argument, on_done)
    busy = true
    server.ask(name, vim.tbl_extend("force", argument, { folder = first.folder }), function(result)
      on_done(result)
      refresh(result.message)
    end, function(message)
      ui.fail(message)
      refresh()
    end)
  end

  local keys = {}
  for key, action in pairs(KEYS) do
    keys[key] = function(group)
      local offered = choices(group, action)
      if #offered == 0 then
        return ui.tell(("There is nothing to %s here."):format(action))
      end
      ui.choose("Which one?", offered, "title", function(choice)
        send("tidy.act", choice.argument, function(result)
          undoable[#undoable + 1] = result.undo and { undo = result.undo, saves = choice.argument.saves }
        end)
      end)
    end
  end
  function keys.n()
    passed = passed + 1
    refresh()
  end
  function keys.e(group)
    ui.choose("Edit which?", group.memories, "label", function(row)
      close()
      require("postil.recall").open(row)
    end)
  end
  for key, action in pairs(keys) do
    keys[key] = function()
      if not busy and reply.groups[1] then
        action(reply.groups[1])
      end
    end
  end
  function keys.u()
    if not busy and #undoable > 0 then
      send("tidy.undo", table.remove(undoable), function() end)
    end
  end
  keys.q = close
  ui.map(buffer, "n", keys)
  show()
end

--- `:Postil tidy`, or `:Postil tidy undo`.
---@param call postil.Call
function M.run(call)
  if call.text == "undo" then
    return server.ask("tidy.undo", place.here(), ui.report)
  end
  server.ask("tidy", vim.tbl_extend("force", place.here(), { limit = 1 }), function(reply)
    if reply.total == 0 then
      return ui.tell("Nothing to tidy.")
    end
    go_through(reply)
  end)
end

return M
