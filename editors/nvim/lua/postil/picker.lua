-- The picker: results that follow each keystroke, and the keys that act on them.
local Windows = require("postil.picker_windows")
local results = require("postil.results")
local server = require("postil.server")
local ui = require("postil.ui")

local M = {}

local LIMIT = 30

---@class postil.Picking
---@field title string
---@field search table The argument of `postil.recall`. Its `query` stands until something is typed.
---@field typed? string
---@field suggestion? string A first query, which gives way to typing.
---@field on_choice fun(row: table, split?: string)

---@class postil.Picker
---@field options postil.Picking
---@field windows postil.PickerWindows
---@field rows table[]
---@field index integer
---@field asked integer The number of the last question, and of the last one answered.
---@field answered integer
---@field query? string
---@field shown? string The query that the rows answer.
---@field limit integer
---@field pending? function A key that was pressed before its results came.
---@field closed? boolean
local Picker = {}
Picker.__index = Picker

function Picker:move(by)
  self.index = (self.index - 1 + by) % math.max(1, #self.rows) + 1
  self.windows:select(self.index)
  local row = self.rows[self.index]
  local function show(text, place)
    if not self.closed and self.rows[self.index] == row then
      self.windows:preview(text, place)
    end
  end
  if not row or not row.ref then
    return show(row and row.markdown or "")
  end
  server.ask("show", server.target(row), function(whole)
    show(whole.markdown, whole.place)
  end, show)
end

---@param again? boolean The memories have changed: ask the same, and keep the selection.
function Picker:search(again)
  local options, text = self.options, self.windows:typed()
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
    self.windows:annotate(note, options.suggestion)
    self.windows:list(rows, empty, notice)
    self:move(0)
    local pending = self.pending
    self.pending = nil
    return pending and pending()
  end
  server.ask("recall", argument, function(reply)
    local empty = reply.indexing and "Indexing…" or reply.notice or "No memory matches."
    answered(results.rows(reply), results.summary(reply), empty, reply.notice)
  end, function(message)
    answered({}, "", (message:gsub("\n", " ")))
  end)
end

function Picker:close()
  if not self.closed then
    self.closed = true
    vim.api.nvim_del_augroup_by_name("postil.picker")
    self.windows:close()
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
    self.windows:retype(row.query)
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
  local prompt = self.windows.buffers.prompt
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
      self.windows:scroll(key)
    end
  end
  local down, up = call("move", 1), call("move", -1)
  ui.map(prompt, { "i", "n" }, {
    ["<CR>"] = choice(),
    ["<C-s>"] = choice("split"),
    ["<C-v>"] = choice("vsplit"),
    ["<C-t>"] = choice("tab split"),
    ["<C-q>"] = self:on_results(function()
      self:leave(function()
        results.to_quickfix(self.options.title, self.rows)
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
  ui.map(prompt, "i", {
    ["<Tab>"] = function()
      if self.options.suggestion and self.windows:typed() == "" then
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
  on({ "TextChangedI", "TextChanged" }, { buffer = prompt }, call("search"))
  on("User", { pattern = "PostilChanged" }, call("search", true))
  on("WinLeave", { buffer = prompt }, vim.schedule_wrap(call("close")))
  on("VimResized", {}, function()
    self.windows:resize()
    self:search(true)
  end)
end

---@param options postil.Picking
function M.open(options)
  if not server.start() then
    return
  end
  local picker = setmetatable({
    options = options,
    windows = Windows.open(options.title, options.typed or ""),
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
