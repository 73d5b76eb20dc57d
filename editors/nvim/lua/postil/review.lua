-- Reviewing drift: each doubtful memory beside the diff of its code, in a tab page of their own.
local memories = require("postil.memories")
local place = require("postil.place")
local server = require("postil.server")
local ui = require("postil.ui")

local M = {}

local KEYS = {
  { "c", "confirm" },
  { "e", "edit" },
  { "r", "retire" },
  { "o", "code" },
  { "n", "next" },
  { "q", "quit" },
}

local function is_doubtful(row)
  return row.drift == "changed" or row.drift == "missing"
end

local function changes(row)
  local lines = vim.split(row.diff, "\n", { trimempty = true })
  for _, anchor in ipairs(row.anchors) do
    if not anchor.diff and anchor.drift and anchor.drift ~= "intact" then
      local why = anchor.moved_to and ("now " .. anchor.moved_to)
        or anchor.reason
        or "the code as it was pinned is not known"
      table.insert(lines, vim.fn.strtrans(("# %s: %s; %s"):format(anchor.at, anchor.drift, why)))
      for line in vim.gsplit(anchor.code or "", "\n", { trimempty = true }) do
        table.insert(lines, " " .. line)
      end
    end
    if anchor.note then
      table.insert(lines, vim.fn.strtrans("# " .. anchor.note))
    end
  end
  return #lines > 0 and lines or { "# No code of this memory is in doubt." }
end

local function review(rows)
  local index, origin = 1, vim.api.nvim_get_current_win()
  local memory, diff = ui.scratch("markdown"), ui.scratch("diff")
  vim.cmd(("tab sbuffer %d"):format(memory))
  local left = vim.api.nvim_get_current_win()
  local right = vim.api.nvim_open_win(diff, false, { split = vim.o.columns >= 120 and "right" or "below" })
  ui.readable(left)
  ui.readable(right)
  vim.wo[left][0].statusline = ui.key_line(KEYS)
  vim.wo[right][0].statusline = " "
  pcall(vim.api.nvim_buf_set_name, memory, "postil:review")

  local function close()
    ui.close(right)
    ui.close(left)
    ui.return_to(origin)
  end
  local function is_open()
    return vim.api.nvim_win_is_valid(left)
      and vim.api.nvim_win_is_valid(right)
      and vim.api.nvim_buf_is_valid(diff)
  end
  local function draw()
    local question = is_doubtful(rows[index]) and "Does this still hold?" or "This needs no review now."
    ui.fill(memory, rows[index].markdown)
    ui.fill(diff, changes(rows[index]))
    local heading = (" %s  %d of %d, in %s"):format(question, index, #rows, rows[index].place)
    vim.wo[left][0].winbar = heading:gsub("%%", "%%%%") .. "%<"
    vim.wo[right][0].winbar = " Its code, since it was pinned"
  end
  --- Show the memory as it is now. One that was settled elsewhere stays on show, but can no longer be acted on.
  local function refresh()
    local old = rows[index]
    local function update(now)
      if rows[index] == old and is_open() and not vim.deep_equal(now, old) then
        rows[index] = now
        draw()
      end
    end
    server.ask("show", server.target(old), update, function()
      update(vim.tbl_extend("force", old, { drift = "none", diff = "", anchors = {} }))
    end)
  end
  local function show(by)
    if #rows == 0 or not is_open() then
      return close()
    end
    index = (index - 1 + by) % #rows + 1
    draw()
    refresh()
  end
  vim.api.nvim_create_autocmd("User", {
    pattern = "PostilChanged",
    callback = function()
      if #rows == 0 or not is_open() then
        return true
      end
      refresh()
    end,
  })
  local busy = false -- A second press must not settle a memory that has not been seen yet.
  local function settle(act)
    return function()
      local row = rows[index]
      if busy then
        return
      elseif not is_doubtful(row) then
        return ui.tell("This needs no review now. n goes on, and q quits.")
      end
      busy = true
      act(row, function()
        rows = vim.tbl_filter(function(each)
          return each.ref ~= row.ref
        end, rows)
        busy = false
        show(0)
      end, function(message)
        busy = false
        show(0)
        ui.fail(message)
      end)
    end
  end
  local function confirm(row, on_done, on_failure)
    server.ask("confirm", server.target(row, { seen = row.seen }), function(result)
      on_done()
      ui.tell(result.message)
    end, on_failure)
  end
  local keys = { c = settle(confirm), r = settle(memories.retire), q = close }
  function keys.n()
    show(1)
  end
  function keys.p()
    show(-1)
  end
  function keys.e()
    close()
    require("postil.recall").open(rows[index])
  end
  function keys.o()
    local anchor = vim.iter(rows[index].anchors):find(function(each)
      return each.uri ~= nil and each.drift ~= "intact"
    end)
    if not anchor then
      return ui.tell("Its code is gone.")
    end
    close()
    ui.edit(anchor.uri)
    vim.fn.cursor(anchor.lines and anchor.lines[1] or 1, 1)
  end
  ui.map(memory, "n", keys)
  ui.map(diff, "n", keys)
  show(0)
end

--- One memory.
function M.open(target)
  server.ask("show", server.target(target), function(row)
    review({ row })
  end)
end

--- Confirm a memory. One whose code is in doubt is put on show instead, to be confirmed there.
function M.confirm(chosen)
  local target = server.target(chosen)
  if not require("postil.saving").write(target) then
    return
  end
  server.ask("show", target, function(row)
    if is_doubtful(row) then
      return review({ row })
    end
    server.ask("confirm", server.target(row, { seen = row.seen }), ui.report)
  end)
end

--- The memories that fail `postil check` for another reason than drift are mended in their files.
local function list_damaged(here)
  server.ask("overview", here, function(overview)
    if #overview.damaged == 0 then
      return ui.tell("Nothing to review: no memory's code has changed.")
    end
    local items = vim.tbl_map(function(each)
      return { filename = vim.uri_to_fname(each.uri), lnum = each.line + 1, text = each.message }
    end, overview.damaged)
    vim.fn.setqflist({}, " ", { title = "Postil: damaged memories", items = items })
    vim.cmd("botright copen")
  end)
end

function M.all()
  local here = place.here()
  server.ask("doubtful", here, function(reply)
    if #reply.memories == 0 then
      return list_damaged(here)
    end
    review(reply.memories)
  end)
end

return M
