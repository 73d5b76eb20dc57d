-- Showing a playbook's command, and running it in a terminal once the user has seen all of it and said so.
local ui = require("postil.ui")

local M = {}

local NOT_STARTED = 127

local finished ---@type integer? The buffer of the last command that has ended, which makes way for the next.

---@param on_exit fun(status: integer)
function M.execute(launch, on_exit)
  if finished and vim.api.nvim_buf_is_valid(finished) then
    vim.api.nvim_buf_delete(finished, { force = true })
  end
  local buffer, origin = vim.api.nvim_create_buf(false, true), vim.api.nvim_get_current_win()
  local window =
    vim.api.nvim_open_win(buffer, true, { split = "below", win = -1, height = math.floor(vim.o.lines / 3) })
  local started, job = pcall(vim.fn.jobstart, launch.argv, {
    term = true,
    cwd = launch.cwd,
    env = next(launch.environment) and launch.environment or nil,
    on_exit = function(_, status)
      finished = buffer
      if vim.v.exiting ~= vim.NIL then
        return -- The server finds that it was interrupted.
      elseif vim.api.nvim_get_current_buf() == buffer and vim.api.nvim_win_is_valid(origin) then
        vim.cmd.stopinsert()
        vim.api.nvim_set_current_win(origin)
      end
      on_exit(status)
    end,
  })
  if not started or job <= 0 then
    vim.api.nvim_buf_delete(buffer, { force = true })
    ui.fail(("The step could not be started in %s."):format(launch.cwd))
    return on_exit(NOT_STARTED)
  end
  pcall(vim.api.nvim_buf_set_name, buffer, ("postil:step %d"):format(launch.step))
  vim.wo[window][0].statusline = (" Step %d"):format(launch.step)
  vim.cmd.startinsert()
end

local function comments(rows)
  return vim.tbl_map(function(row)
    return vim.trim("# " .. vim.fn.strtrans(row))
  end, rows)
end

--- Show all that will run, below the prose before it. `y` works only once the last line has been on the screen.
function M.consent(launch, on_yes, on_skip)
  local lines = launch.warning and { "⚠ " .. launch.warning, "" } or {}
  if launch.prose ~= "" then
    vim.list_extend(lines, comments(vim.split(launch.prose, "\n")))
    table.insert(lines, "")
  end
  vim.list_extend(lines, vim.split(launch.script, "\n"))
  table.insert(lines, "")
  vim.list_extend(
    lines,
    comments(vim.list_extend({ "in " .. vim.fn.fnamemodify(launch.cwd, ":~") }, launch.shown))
  )
  local buffer, width = ui.scratch("sh"), math.min(vim.o.columns - 6, 96)
  ui.fill(buffer, lines)
  if launch.warning then
    vim.hl.range(buffer, vim.api.nvim_create_namespace("postil.warning"), "PostilDrift", { 0, 0 }, { 0, -1 })
  end
  local window = ui.float(buffer, true, {
    row = math.floor(vim.o.lines / 5),
    col = math.floor((vim.o.columns - width) / 2) - 1,
    width = width,
    height = 1,
    title = " " .. ui.fit(("Run %s? %s"):format(launch.place, launch.title), width - 4) .. " ",
    footer = ui.hints({ { "y", "run" }, { "s", "skip" }, { "q", "cancel" } }),
  })
  ui.readable(window)
  vim.wo[window].conceallevel, vim.wo[window].smoothscroll = 0, true
  vim.api.nvim_win_set_height(
    window,
    math.min(vim.api.nvim_win_text_height(window, {}).all, math.floor(vim.o.lines * 0.6))
  )
  vim.cmd.redraw()
  local function cancel()
    ui.close(window)
  end
  local function accept()
    if vim.fn.line("w$") < #lines then
      return ui.tell("There is more. Scroll to the end first.")
    end
    cancel()
    on_yes()
  end
  local function skip()
    cancel()
    on_skip()
  end
  ui.map(buffer, "n", { y = accept, s = skip, q = cancel, n = cancel, ["<Esc>"] = cancel })
end

return M
