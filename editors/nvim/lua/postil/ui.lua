-- Messages, prompts and scratch windows. A memory's text only ever becomes the lines of a buffer.
local M = {}

local function notifier(level)
  return function(message)
    vim.notify("Postil: " .. message, level)
  end
end

M.warn, M.fail = notifier(vim.log.levels.WARN), notifier(vim.log.levels.ERROR)

function M.tell(message)
  -- A line wider than the screen would stop the editor until Enter is pressed.
  local is_one_line = not message:find("\n")
  notifier(vim.log.levels.INFO)(is_one_line and M.fit(message, vim.v.echospace - #"Postil: ") or message)
end

--- Show the message of a command's result.
function M.report(result)
  M.tell(result.message)
end

--- Cut to a width on the screen.
function M.fit(text, width)
  if vim.fn.strdisplaywidth(text) <= width then
    return text
  end
  text = vim.fn.strcharpart(text, 0, math.max(0, width - 1))
  while text ~= "" and vim.fn.strdisplaywidth(text) >= width do
    text = vim.fn.strcharpart(text, 0, vim.fn.strchars(text) - 1)
  end
  return text .. "…"
end

--- `on_text` is not called for a cancelled or empty answer.
---@param default? string
function M.prompt(question, on_text, default)
  vim.ui.input({ prompt = question .. ": ", default = default }, function(text)
    if text and vim.trim(text) ~= "" then
      vim.cmd.redraw()
      on_text(text)
    end
  end)
end

--- One item needs no question. `key` names the field to show.
function M.choose(question, items, key, on_item)
  if #items == 1 then
    return on_item(items[1])
  end
  local function format_item(item)
    return item[key]
  end
  vim.ui.select(items, { prompt = question, format_item = format_item }, function(item)
    if item then
      vim.cmd.redraw()
      on_item(item)
    end
  end)
end

--- Ask whether to do one thing, which `yes` names.
function M.offer(question, yes, on_yes)
  local choices = { { label = yes }, { label = "Not now" } }
  M.choose(question, choices, "label", function(choice)
    if choice == choices[1] then
      on_yes()
    end
  end)
end

---@param filetype string
function M.scratch(filetype)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].bufhidden, vim.bo[buffer].modeline, vim.bo[buffer].modifiable = "wipe", false, false
  vim.bo[buffer].filetype = filetype
  if filetype == "markdown" then
    pcall(vim.treesitter.start, buffer)
  end
  return buffer
end

local escapes = vim.api.nvim_create_namespace("postil.escapes")

---@param text string|string[]
function M.fill(buffer, text)
  local lines = type(text) == "table" and text or vim.split(tostring(text), "\n")
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  vim.bo[buffer].modifiable = false
  vim.api.nvim_buf_clear_namespace(buffer, escapes, 0, -1)
  local fence
  for number, line in ipairs(vim.bo[buffer].filetype == "markdown" and lines or {}) do
    if fence or line:match("^```") then
      fence = not fence and line:match("^`+") or (line ~= fence and fence or nil)
    else
      -- Neovim shows Markdown's backslashes. In a code span they are the text's own.
      local prose = line:gsub("\\[\\`]", "\\!"):gsub("`[^`]*`", function(span)
        return (" "):rep(#span)
      end)
      for place in prose:gmatch("()\\%p") do
        local column = assert(tonumber(place))
        vim.api.nvim_buf_set_extmark(
          buffer,
          escapes,
          number - 1,
          column - 1,
          { end_col = column, conceal = "" }
        )
      end
    end
  end
end

--- Set a window up for reading, until it shows another buffer.
function M.readable(window)
  for name, value in pairs({
    wrap = true,
    linebreak = true,
    breakindent = true,
    conceallevel = 2,
    concealcursor = "nc",
    number = false,
    relativenumber = false,
    signcolumn = "no",
    foldcolumn = "1",
    fillchars = "eob: ",
    foldenable = false,
    spell = false,
    list = false,
  }) do
    vim.wo[window][0][name] = value
  end
end

---@return integer window
function M.float(buffer, enter, config)
  local border = vim.o.winborder ~= "" and vim.o.winborder ~= "none" and {} or { border = "rounded" }
  local usual = { relative = "editor", style = "minimal" }
  return vim.api.nvim_open_win(buffer, enter, vim.tbl_extend("force", usual, border, config))
end

function M.close(window)
  if vim.api.nvim_win_is_valid(window) then
    pcall(vim.api.nvim_win_close, window, true)
  end
end

function M.return_to(window)
  if vim.api.nvim_win_is_valid(window) then
    vim.api.nvim_set_current_win(window)
  end
end

---@param keys table<string, function>
function M.map(buffer, modes, keys)
  for key, action in pairs(keys) do
    vim.keymap.set(modes, key, action, { buffer = buffer, nowait = true })
  end
end

--- For a border: each key with what it does.
---@param keys string[][]
function M.hints(keys)
  local chunks = {}
  for _, pair in ipairs(keys) do
    vim.list_extend(chunks, { { " " .. pair[1], "PostilKey" }, { " " .. pair[2] .. " ", "PostilBadge" } })
  end
  return chunks
end

--- For a status line: each key with what it does.
---@param keys string[][]
function M.key_line(keys)
  return vim.iter(keys):fold("", function(line, key)
    return ("%s %%#PostilKey#%s%%* %s "):format(line, key[1], key[2])
  end)
end

--- Leave a page for the window that it was opened from, so that a file can show beside it.
function M.leave_for(origin)
  if vim.api.nvim_win_is_valid(origin) and origin ~= vim.api.nvim_get_current_win() then
    vim.api.nvim_set_current_win(origin)
  else
    vim.cmd.vnew()
  end
end

--- A file's buffer, under a name as short as the user would have typed.
function M.buffer(uri)
  return vim.fn.bufadd(vim.fn.fnamemodify(vim.uri_to_fname(uri), ":."))
end

--- Show a file. Its name never passes through a command line.
---@param split? string Such as "vsplit".
function M.edit(uri, split)
  local buffer = M.buffer(uri)
  vim.cmd("normal! m'")
  if split then
    vim.cmd(split)
  end
  vim.bo[buffer].buflisted = true
  vim.api.nvim_set_current_buf(buffer)
end

return M
