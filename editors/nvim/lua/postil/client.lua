-- How Neovim's client is set up for a server that stands beside every language's own.
local settings = require("postil.settings")

local M = {}

--- Outside Markdown these would only get in the way: "Nothing to rename" after each rename, a lost 'omnifunc'.
local MARKDOWN_ONLY = {
  ["textDocument/completion"] = true,
  ["textDocument/documentSymbol"] = true,
  ["textDocument/prepareRename"] = true,
  ["textDocument/references"] = true,
  ["textDocument/rename"] = true,
}

local CLIENT_COMMANDS = {
  ["postil.client.recall"] = { "postil.recall", "search" },
  ["postil.client.remember"] = { "postil.authoring", "remember" },
  ["postil.client.checkpoint"] = { "postil.authoring", "checkpoint" },
  ["postil.client.plan"] = { "postil.authoring", "plan" },
  ["postil.client.replace"] = { "postil.authoring", "replace" },
  ["postil.client.resume"] = { "postil.page", "resume" },
  ["postil.client.standup"] = { "postil.page", "standup" },
  ["postil.client.versions"] = { "postil.page", "versions" },
  ["postil.client.trust"] = { "postil.settings", "explain_trust" },
  ["postil.client.propose"] = { "postil.teams", "propose" },
  ["postil.client.review"] = { "postil.review", "open" },
  ["postil.client.run"] = { "postil.playbook", "run" },
  ["postil.client.runLog"] = { "postil.page", "run_log" },
  ["postil.client.runStep"] = { "postil.playbook", "run_step" },
}

local function is_markdown(buffer)
  return vim.api.nvim_buf_is_valid(buffer)
    and vim.list_contains(
      { "md", "markdown", "mdx" },
      vim.api.nvim_buf_get_name(buffer):lower():match("%.(%a+)$")
    )
end

---@param client vim.lsp.Client
local function narrow(client)
  local supports, request = client.supports_method, client.request
  rawset(client, "supports_method", function(self, method, buffer)
    if MARKDOWN_ONLY[method] and not is_markdown(type(buffer) == "number" and buffer or 0) then
      return false
    end
    return supports(self, method, buffer)
  end)
  -- Neovim gives a server only its own diagnostics, and "Seen this before?" is about the others'.
  rawset(client, "request", function(self, method, params, handler, buffer)
    if method == "textDocument/codeAction" and params.context then
      local diagnostics = vim.tbl_map(function(each)
        return { range = params.range, message = each.message, source = each.source }
      end, vim.diagnostic.get(buffer or 0, { lnum = params.range.start.line }))
      params = vim.tbl_extend("force", params, {
        context = vim.tbl_extend("force", params.context, { diagnostics = diagnostics }),
      })
    elseif method == "workspace/executeCommand" then
      handler = require("postil.saving").prepare(params, handler or vim.lsp.handlers[method])
      if not handler then
        return false
      end
    end
    return request(self, method, params, handler, buffer)
  end)
end

local function on_attach(client, buffer)
  require("postil.lenses").follow(client, buffer)
  require("postil.hover").keep_keyword_lookup(buffer)
  local has_completer = package.loaded["cmp"]
    or package.loaded["blink.cmp"]
    or package.loaded["mini.completion"]
  if
    is_markdown(buffer) and vim.list_contains({ "", "htmlcomplete#CompleteTags" }, vim.bo[buffer].omnifunc)
  then
    vim.bo[buffer].omnifunc = "v:lua.vim.lsp.omnifunc"
  end
  local is_memory = is_markdown(buffer) and vim.api.nvim_buf_get_name(buffer):match("[/\\]%.?postil[/\\]")
  if is_memory and settings.get().completion and not has_completer then
    vim.bo[buffer].completeopt = "menuone,noselect,popup,fuzzy"
    vim.lsp.completion.enable(true, client.id, buffer, { autotrigger = true })
  end
end

--- Confirming and retiring write to a memory that may be on show.
local function on_change(_, _, context)
  local client = vim.lsp.get_client_by_id(context.client_id)
  for buffer in pairs(client and client.attached_buffers or {}) do
    local exists = is_markdown(buffer) and vim.uv.fs_stat(vim.api.nvim_buf_get_name(buffer))
    if exists and vim.o.autoread and not vim.bo[buffer].modified then
      vim.cmd(("silent! checktime %d"):format(buffer))
    end
    require("postil.lenses").refresh(client, buffer)
  end
  vim.api.nvim_exec_autocmds("User", { pattern = "PostilChanged", modeline = false })
end

--- All but `cmd` and the folders.
---@param on_ready fun(client: vim.lsp.Client)
function M.config(on_ready)
  local chosen, commands = settings.get(), {}
  for name, place in pairs(CLIENT_COMMANDS) do
    commands[name] = function(command)
      require(place[1])[place[2]](command.arguments[1])
    end
  end
  return {
    name = "postil",
    commands = commands,
    init_options = {
      clientCommands = vim.tbl_keys(commands),
      lenses = chosen.lenses,
      diagnostics = chosen.diagnostics,
      trusted = chosen.trusted ~= false,
    },
    handlers = {
      ["postil/changed"] = on_change,
      ["postil/offerProposal"] = require("postil.teams").offer,
      ["window/showMessage"] = function(_, said)
        require("postil.ui")[said.type == vim.lsp.protocol.MessageType.Error and "fail" or "tell"](
          said.message
        )
      end,
    },
    on_init = function(client)
      narrow(client)
      on_ready(client)
    end,
    on_attach = on_attach,
  }
end

return M
