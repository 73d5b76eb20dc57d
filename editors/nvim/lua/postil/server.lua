-- The language server: one process for every buffer, started where there are memories.
local place = require("postil.place")
local settings = require("postil.settings")
local ui = require("postil.ui")

local M = {}

local LARGEST_FILE = 2 * 1024 * 1024
local MOST_RESTARTS, RESTART_WINDOW_SECONDS = 3, 180
--- Signs that a workspace has memories: its own, private ones, or other tools' files that Postil reads.
--- The VS Code extension is built with the same list.
local SIGNS = settings.shared_list("signs.json")

local client_id ---@type integer?
local generation = 0 -- Tells the exit of the current process from that of one already replaced.
local waiting = {} ---@type function[] Commands given before the server answered `initialize`.
local crashes = {} ---@type integer[]
local halted = false -- It is missing, keeps crashing or was stopped, and only a command tries again.

---@return vim.lsp.Client?
function M.client()
  local client = client_id and vim.lsp.get_client_by_id(client_id)
  return client and not client:is_stopped() and client or nil
end

local function has_memories(buffer)
  local root = vim.fs.root(buffer, ".git") or vim.fs.root(buffer, ".postil") or vim.fn.getcwd()
  local nearest = vim.fs.root(buffer, ".postil") -- In a monorepo, only the packages may have one.
  root = nearest and vim.startswith(nearest, root) and nearest or root
  return root ~= vim.uv.os_homedir()
    and vim.iter(SIGNS):any(function(sign)
      return vim.uv.fs_stat(vim.fs.joinpath(root, sign)) ~= nil
    end)
end

local function attach(buffer)
  local is_small = place.is_file(buffer)
    and vim.api.nvim_buf_get_offset(buffer, vim.api.nvim_buf_line_count(buffer)) <= LARGEST_FILE
  if client_id and M.client() and is_small and not vim.lsp.buf_is_attached(buffer, client_id) then
    vim.lsp.buf_attach_client(buffer, client_id)
  end
end

local function without(these, those)
  return vim.tbl_filter(function(folder)
    return not vim.iter(those):any(function(each)
      return each.uri == folder.uri
    end)
  end, these)
end

--- Tell the server when the current directories are no longer those that it was `told`.
local function follow_folders(told)
  local function tell()
    local client, now = M.client(), place.folders()
    local event = { added = without(now, told), removed = without(told, now) }
    if client and client.initialized and #event.added + #event.removed > 0 then
      told = now
      client:notify("workspace/didChangeWorkspaceFolders", { event = event })
    end
  end
  local group = vim.api.nvim_create_augroup("postil.folder", {})
  vim.api.nvim_create_autocmd("DirChanged", { group = group, callback = tell })
  table.insert(waiting, 1, tell)
end

local function crashed(code, signal)
  local now = os.time()
  table.insert(crashes, now)
  halted = #crashes > MOST_RESTARTS and now - crashes[#crashes - MOST_RESTARTS] < RESTART_WINDOW_SECONDS
  local how = signal ~= 0 and ("was ended by signal %d"):format(signal) or ("exited with %d"):format(code)
  if halted then
    waiting = {}
    ui.fail(("The server %s again. See :checkhealth postil, then :Postil restart."):format(how))
    return
  elseif #crashes == 1 or now - crashes[#crashes - 1] >= RESTART_WINDOW_SECONDS then
    ui.warn(("The server %s, and is being restarted."):format(how))
  end
  M.start()
end

--- Neovim would add a message of its own to ours, so it is told that every exit was clean.
local function spawner(command)
  generation = generation + 1
  local own, words = generation, vim.list_extend(vim.deepcopy(command), { "lsp" })
  return function(dispatchers)
    local function on_exit(code, signal)
      dispatchers.on_exit(0, 0)
      vim.schedule(function()
        if own == generation and vim.v.exiting == vim.NIL then
          client_id, halted = nil, true
          require("postil.lenses").clear()
          vim.api.nvim_exec_autocmds("User", { pattern = "PostilStopped", modeline = false })
          if code ~= 0 or signal ~= 0 then
            crashed(code, signal)
          end
        end
      end)
    end
    return vim.lsp.rpc.start(words, vim.tbl_extend("force", dispatchers, { on_exit = on_exit }))
  end
end

---@return boolean running
function M.start()
  if M.client() then
    return true
  end
  local command, complaint = settings.command()
  halted = not command
  if not command then
    ui.fail(complaint)
    return false
  end
  local config = require("postil.client").config(function(client)
    for _, send in ipairs(waiting) do
      send(client)
    end
    waiting = {}
  end)
  config.cmd, config.workspace_folders = spawner(command), place.folders()
  follow_folders(place.folders())
  client_id = vim.lsp.start(config, {
    attach = false,
    reuse_client = function()
      return false
    end,
  })
  vim.tbl_map(attach, vim.api.nvim_list_bufs())
  return client_id ~= nil
end

function M.restart()
  local client = M.client()
  client_id, crashes = nil, {}
  if client then
    client:stop()
  end
  M.start()
end

--- Attach a buffer, and start the server if that is worth its while.
function M.serve(buffer)
  local autostart = settings.get().autostart
  if client_id then
    attach(buffer)
  elseif
    autostart
    and not halted
    and place.is_file(buffer)
    and (autostart == true or has_memories(buffer))
  then
    M.start()
  end
end

--- While the server is not running, say so above a window that it keeps current.
function M.mark_when_stopped(buffer)
  vim.api.nvim_create_autocmd("User", {
    pattern = { "PostilStopped", "PostilChanged" },
    callback = function(event)
      local said = event.match == "PostilStopped"
        and "%#PostilDrift# The server is not running. :Postil restart%<"
      for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
        vim.wo[window][0].winbar = said or ""
      end
      return not vim.api.nvim_buf_is_valid(buffer)
    end,
  })
end

--- JSON's null arrives as `vim.NIL`, which is true.
local function without_nulls(value)
  for key, each in pairs(type(value) == "table" and value or {}) do
    value[key] = without_nulls(each)
  end
  if value ~= vim.NIL then
    return value
  end
end

--- Run one of the server's commands. A failure is shown, unless `on_failure` takes it.
---@param name string Without "postil.".
---@param argument table
---@param on_result? fun(result: any)
---@param on_failure? fun(message: string)
function M.ask(name, argument, on_result, on_failure)
  local function send(client)
    local params = { command = "postil." .. name, arguments = { argument } }
    client:request("workspace/executeCommand", params, function(failure, result)
      if failure then
        (on_failure or ui.fail)(failure.message)
      elseif on_result then
        on_result(without_nulls(result))
      end
    end, 0)
  end
  local client = M.start() and M.client()
  if client and client.initialized then
    send(client)
  elseif client then
    table.insert(waiting, send)
  end
end

--- Do what a lens or a page offers, be that the server's command or this plugin's.
---@param command lsp.Command
function M.run(command)
  local client = M.client()
  if not client then
    return ui.fail("The server is not running. :Postil restart starts it.")
  end
  client:exec_cmd(command, { bufnr = vim.api.nvim_get_current_buf() }, function(failure)
    return failure and ui.fail(failure.message)
  end)
end

--- What commands take to mean the memory of this row, with any more keys.
function M.target(row, more)
  return vim.tbl_extend("force", { ref = row.ref, folder = row.folder }, more or {})
end

return M
