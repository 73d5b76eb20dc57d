-- The picker's three floating windows: a prompt, a list and a preview.
local ui = require("postil.ui")

local SIDE_BY_SIDE = 100 -- Columns from which the preview stands beside the results.
local WARNINGS =
  { ["code changed"] = true, ["code missing"] = true, ["merge conflict"] = true, reverted = true }
local KEYS =
  { { "⏎", "choose" }, { ":", "filters" }, { "^V", "split" }, { "^Q", "quickfix" }, { "^F", "scroll" } }
local namespace = vim.api.nvim_create_namespace("postil.picker")

---@class postil.PickerWindows
---@field buffers table<string, integer>
---@field windows table<string, integer>
---@field origin integer The window that was current before.
local Windows = {}
Windows.__index = Windows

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

---@return postil.PickerWindows
function Windows.open(title, typed)
  local places, origin = layout(), vim.api.nvim_get_current_win()
  local buffers = {
    prompt = ui.scratch("postil-prompt"),
    list = ui.scratch("postil-results"),
    preview = ui.scratch("markdown"),
  }
  places.prompt.title = " " .. ui.fit(title, places.prompt.width - 4) .. " "
  places.list.footer = ui.hints(KEYS)
  local windows = {}
  for _, name in ipairs({ "list", "preview", "prompt" }) do
    places[name].focusable = name == "prompt"
    windows[name] = ui.float(buffers[name], name == "prompt", places[name])
  end
  ui.readable(windows.preview)
  vim.wo[windows.list].winhighlight = "CursorLine:PostilSelected"
  vim.wo[windows.prompt].statuscolumn = "%#PostilKey# › "
  ui.fill(buffers.list, " Searching…")
  ui.fill(buffers.prompt, typed)
  vim.bo[buffers.prompt].modifiable, vim.b[buffers.prompt].completion = true, false
  return setmetatable({ buffers = buffers, windows = windows, origin = origin }, Windows)
end

function Windows:close()
  vim.tbl_map(ui.close, self.windows)
  ui.return_to(self.origin)
end

function Windows:resize()
  for name, place in pairs(layout()) do
    vim.api.nvim_win_set_config(self.windows[name], vim.tbl_extend("force", place, { relative = "editor" }))
  end
end

function Windows:typed()
  local text = table.concat(vim.api.nvim_buf_get_lines(self.buffers.prompt, 0, -1, false), "\n")
  return (text:gsub("^%s+", "")) -- A space at the end says that a filter is finished.
end

function Windows:retype(text)
  vim.api.nvim_buf_set_lines(self.buffers.prompt, 0, -1, false, { text })
  vim.api.nvim_win_set_cursor(self.windows.prompt, { 1, #text })
end

--- Show a note at the prompt's right, and in an empty prompt the suggested query.
---@param suggestion? string
function Windows:annotate(note, suggestion)
  local buffer, ghost = self.buffers.prompt, self:typed() == "" and suggestion
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for place, text in pairs({ overlay = ghost or "", right_align = note .. " " }) do
    vim.api.nvim_buf_set_extmark(buffer, namespace, 0, 0, {
      virt_text = { { text, place == "overlay" and "PostilSelected" or "PostilBadge" } },
      virt_text_pos = place,
    })
  end
end

--- `empty` stands in place of no rows, and `notice` above some.
---@param notice? string
function Windows:list(rows, empty, notice)
  local bar = notice and #rows > 0 and "%#PostilDrift# " .. notice:gsub("%%", "%%%%") .. "%<" or ""
  vim.wo[self.windows.list].winbar = bar
  local buffer, width = self.buffers.list, vim.api.nvim_win_get_width(self.windows.list)
  local lines, marks = {}, {}
  for index, row in ipairs(rows) do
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
end

function Windows:select(index)
  vim.api.nvim_win_set_cursor(self.windows.list, { index, 0 })
end

--- `place` is the memory's workspace and scope, which a command that changes it must name first.
---@param place? string
function Windows:preview(markdown, place)
  ui.fill(self.buffers.preview, markdown)
  vim.api.nvim_win_set_cursor(self.windows.preview, { 1, 0 })
  vim.api.nvim_win_set_config(self.windows.preview, { title = place and (" In %s "):format(place) or "" })
end

function Windows:scroll(key)
  vim.api.nvim_win_call(self.windows.preview, function()
    vim.cmd("normal! " .. vim.keycode(key))
  end)
end

return Windows
