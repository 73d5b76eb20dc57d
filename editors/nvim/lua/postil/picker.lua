-- The floating picker: a prompt, results that follow each keystroke, and a preview.
local history = require("postil.history")
local server = require("postil.server")
local ui = require("postil.ui")

local M = {}

local LIMIT = 30
local SIDE_BY_SIDE = 100 -- Columns from which the preview stands beside the results.
local WARNINGS =
  { ["code changed"] = true, ["code missing"] = true, ["merge conflict"] = true, reverted = true }
local namespace = vim.api.nvim_create_namespace("postil.picker")

---@class postil.Picking
---@field title string
---@field search table The argument of `postil.recall`. Its `query` stands until something is typed.
---@field typed? string
---@field suggestion? string A first query, which gives way to typing.
---@field on_choice fun(row: table, split?: string)

---@class postil.Picker
---@field options postil.Picking
---@field buffers table<string, integer>
---@field windows table<string, integer>
---@field rows table[]
---@field index integer
---@field asked integer The number of the last question, and of the last one answered.
---@field answered integer
---@field query? string
---@field shown? string The query that the rows answer.
---@field limit integer
---@field pending? function A key that was pressed before its results came.
---@field origin integer
---@field closed? boolean
local Picker = {}
Picker.__index = Picker

local function layout()
  local width, height = math.min(vim.o.columns - 4, 160), math.max(math.min(vim.o.lines - 6, 30), 8)
  local top, left =
    math.max(0, math.floor((vim.o.lines - height) / 2) - 2), math.floor((vim.o.columns - width) / 2) - 1
  local prompt = { row = top, col = left, width = width, height = 1 }
  if vim.o.columns >= SIDE_BY_SIDE then
    local half = math.floor(width * 0.52)
    return {
      prompt = prompt,
      list = { row = top + 3, col = left, width = half, height = height - 3 },
      preview = { row = top + 3, col = left + half + 2, width = width - half - 2, height = height - 3 },
    }
  end
  local rows = math.max(2, math.floor((height - 5) * 0.4))
  return {
    prompt = prompt,
    list = { row = top + 3, col = left, width = width, height = rows },
    preview = { row = top + rows + 5, col = left, width = width, height = math.max(1, height - rows - 5) },
  }
end

function Picker:text()
  local text = table.concat(vim.api.nvim_buf_get_lines(self.buffers.prompt, 0, -1, false), "\n")
  return (text:gsub("^%s+", "")) -- A space at the end says that a filter is finished.
end

function Picker:annotate(note)
  local buffer, ghost = self.buffers.prompt, self:text() == "" and self.options.suggestion
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for place, text in pairs({ overlay = ghost or "", right_align = note .. " " }) do
    vim.api.nvim_buf_set_extmark(buffer, namespace, 0, 0, {
      virt_text = { { text, place == "overlay" and "PostilSelected" or "PostilBadge" } },
      virt_text_pos = place,
    })
  end
end

function Picker:draw(empty)
  local buffer, width = self.buffers.list, vim.api.nvim_win_get_width(self.windows.list)
  local lines, marks = {}, {}
  for index, row in ipairs(self.rows) do
    local chunks, taken = {}, 0
    for _, badge in ipairs(row.badges) do
      local cells = vim.fn.strdisplaywidth(badge) + 2
      if WARNINGS[badge] or taken + cells <= width / 2 then
        table.insert(chunks, { " " .. badge .. " ", WARNINGS[badge] and "PostilDrift" or "PostilBadge" })
        taken = taken + cells
      end
    end
    lines[index], marks[index] = " " .. ui.fit(row.label, width - taken - 1), chunks
  end
  ui.fill(buffer, #lines > 0 and lines or { " " .. empty })
  vim.wo[self.windows.list].wrap, vim.wo[self.windows.list].cursorline = #lines == 0, #lines > 0
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for index, chunks in ipairs(marks) do
    local mark = { virt_text = chunks, virt_text_pos = "right_align", hl_mode = "combine" }
    vim.api.nvim_buf_set_extmark(buffer, namespace, index - 1, 0, mark)
  end
  self:move(0)
end

function Picker:move(by)
  self.index = (self.index - 1 + by) % math.max(1, #self.rows) + 1
  vim.api.nvim_win_set_cursor(self.windows.list, { self.index, 0 })
  local row = self.rows[self.index]
  local function show(text)
    if not self.closed and self.rows[self.index] == row then
      ui.fill(self.buffers.preview, text)
      vim.api.nvim_win_set_cursor(self.windows.preview, { 1, 0 })
    end
  end
  if not row or not row.ref then
    return show(row and row.markdown or "")
  end
  server.ask("show", server.target(row), function(whole)
    show(whole.markdown)
  end, show)
end

--- The ways to finish a filter, then the memories, then the way to more of them, then commits.
local function rows_of(reply)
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
  return vim.list_extend(rows, history.rows(reply))
end

local function summary(reply)
  local notes = {
    reply.total_matches > #reply.memories and ("%d of %d"):format(#reply.memories, reply.total_matches)
      or tostring(#reply.memories),
  }
  local problems = #reply.problems + (reply.problems_omitted or 0)
  if problems > 0 then
    table.insert(notes, 1, ("%d problem%s: see postil check"):format(problems, problems > 1 and "s" or ""))
  end
  if reply.indexing then
    table.insert(notes, 1, "still indexing")
  end
  return table.concat(notes, " · ")
end

---@param again? boolean The memories have changed: ask the same, and keep the selection.
function Picker:search(again)
  local options, text = self.options, self:text()
  options.suggestion = text == "" and options.suggestion or nil
  local query = options.suggestion or text
  if query == self.query and not again then
    return
  end
  local typed = query ~= "" and { query = query, raw = false } or {}
  self.limit = again and self.limit or LIMIT
  local usual = { query = "*", limit = self.limit, budget = 0, offers = true, fold = self.limit == LIMIT }
  local argument = vim.tbl_extend("keep", typed, options.search, usual)
  self.query, self.asked = query, self.asked + 1
  local number = self.asked
  local function answered(rows, note, empty, notice)
    if self.closed or number ~= self.asked then
      return
    elseif #rows == 0 and options.suggestion then
      options.suggestion = nil
      return self:search()
    end
    local kept = query == self.shown and self.rows[self.index] or {}
    self.shown = query
    self.rows, self.index, self.answered = rows, kept.more and math.min(self.index, #rows) or 1, number
    for index, row in ipairs(rows) do
      self.index = (row.ref or row.commit or true) == (kept.ref or kept.commit) and index or self.index
    end
    self:annotate(note)
    local bar = notice and #rows > 0 and "%#PostilDrift# " .. notice:gsub("%%", "%%%%") .. "%<" or ""
    vim.wo[self.windows.list].winbar = bar
    self:draw(empty)
    local pending = self.pending
    self.pending = nil
    return pending and pending()
  end
  server.ask("recall", argument, function(reply)
    local empty = reply.indexing and "Indexing…" or reply.notice or "No memory matches."
    answered(rows_of(reply), summary(reply), empty, reply.notice)
  end, function(message)
    answered({}, "", (message:gsub("\n", " ")))
  end)
end

function Picker:close()
  if not self.closed then
    self.closed = true
    vim.api.nvim_del_augroup_by_name("postil.picker")
    vim.tbl_map(ui.close, self.windows)
    if vim.api.nvim_win_is_valid(self.origin) then
      vim.api.nvim_set_current_win(self.origin)
    end
  end
end

--- Close, and go on once insert mode has ended: its end would move the cursor of whatever comes next.
function Picker:leave(action)
  if vim.fn.mode() ~= "i" then
    self:close()
    return action and action()
  end
  vim.api.nvim_create_autocmd("InsertLeave", {
    once = true,
    callback = vim.schedule_wrap(function()
      self:close()
      return action and action()
    end),
  })
  vim.api.nvim_feedkeys(vim.keycode("<C-\\><C-n>"), "in", false)
end

--- Act on a row that is no memory, and say whether it was one such.
function Picker:refine()
  local row = self.rows[self.index] or {}
  if row.more then
    self.limit = self.limit * 2
    self:search(true)
  elseif row.query then
    vim.api.nvim_buf_set_lines(self.buffers.prompt, 0, -1, false, { row.query })
    vim.api.nvim_win_set_cursor(self.windows.prompt, { 1, #row.query })
    self:search()
  end
  return row.more or row.query
end

--- A key that acts on the results waits for those of the text typed before it.
function Picker:on_results(action)
  local function act()
    self:search()
    if self.answered ~= self.asked then
      self.pending = act
    elseif #self.rows > 0 then
      action()
    end
  end
  return act
end

function Picker:bind()
  local function choice(split)
    return self:on_results(function()
      return self:refine()
        or self:leave(function()
          local row = self.rows[self.index]
          local act = row.action and not self.options.search.history and row.action or self.options.on_choice
          act(row, split)
        end)
    end)
  end
  local function call(method, argument)
    return function()
      self[method](self, argument)
    end
  end
  local function scroll(key)
    return function()
      vim.api.nvim_win_call(self.windows.preview, function()
        vim.cmd("normal! " .. vim.keycode(key))
      end)
    end
  end
  local down, up = call("move", 1), call("move", -1)
  ui.map(self.buffers.prompt, { "i", "n" }, {
    ["<CR>"] = choice(),
    ["<C-s>"] = choice("split"),
    ["<C-v>"] = choice("vsplit"),
    ["<C-t>"] = choice("tab split"),
    ["<C-q>"] = self:on_results(function()
      self:leave(function()
        M.to_quickfix(self.options.title, self.rows)
      end)
    end),
    ["<Esc>"] = call("leave"),
    ["<C-c>"] = call("leave"),
    ["<Down>"] = down,
    ["<C-n>"] = down,
    ["<Up>"] = up,
    ["<C-p>"] = up,
    ["<C-f>"] = scroll("<C-d>"),
    ["<C-b>"] = scroll("<C-u>"),
  })
  ui.map(self.buffers.prompt, "i", {
    ["<Tab>"] = function()
      if self.options.suggestion and self:text() == "" then
        return vim.api.nvim_feedkeys(self.options.suggestion, "in", false)
      end
      self:on_results(call("refine"))()
    end,
    ["<BS>"] = function()
      self.options.suggestion = nil
      self:search()
      vim.api.nvim_feedkeys(vim.keycode("<BS>"), "in", false)
    end,
  })
  local group = vim.api.nvim_create_augroup("postil.picker", {})
  local function on(events, where, callback)
    vim.api.nvim_create_autocmd(
      events,
      vim.tbl_extend("force", where, { group = group, callback = callback })
    )
  end
  on({ "TextChangedI", "TextChanged" }, { buffer = self.buffers.prompt }, call("search"))
  on("User", { pattern = "PostilChanged" }, call("search", true))
  on("WinLeave", { buffer = self.buffers.prompt }, vim.schedule_wrap(call("close")))
  on("VimResized", {}, function()
    for name, place in pairs(layout()) do
      vim.api.nvim_win_set_config(self.windows[name], vim.tbl_extend("force", place, { relative = "editor" }))
    end
    self:search(true)
  end)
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

---@param options postil.Picking
function M.open(options)
  if not server.start() then
    return
  end
  local places, origin = layout(), vim.api.nvim_get_current_win()
  local buffers = {
    prompt = ui.scratch("postil-prompt"),
    list = ui.scratch("postil-results"),
    preview = ui.scratch("markdown"),
  }
  places.prompt.title = " " .. ui.fit(options.title, places.prompt.width - 4) .. " "
  places.list.footer = ui.hints({
    { "⏎", "choose" },
    { ":", "filters" },
    { "^V", "split" },
    { "^Q", "quickfix" },
    { "^F", "scroll" },
  })
  local windows = {}
  for _, name in ipairs({ "list", "preview", "prompt" }) do
    places[name].focusable = name == "prompt"
    windows[name] = ui.float(buffers[name], name == "prompt", places[name])
  end
  ui.readable(windows.preview)
  vim.wo[windows.list].winhighlight = "CursorLine:PostilSelected"
  vim.wo[windows.prompt].statuscolumn = "%#PostilKey# › "
  ui.fill(buffers.list, " Searching…")
  ui.fill(buffers.prompt, options.typed or "")
  vim.bo[buffers.prompt].modifiable, vim.b[buffers.prompt].completion = true, false
  local picker = setmetatable({
    options = options,
    buffers = buffers,
    windows = windows,
    origin = origin,
    rows = {},
    index = 1,
    limit = LIMIT,
    asked = 0,
    answered = 0,
  }, Picker)
  picker:bind()
  picker:search()
  vim.cmd("startinsert!")
end

return M
