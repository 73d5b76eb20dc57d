-- `:Postil` and its completion.
local authoring = require("postil.authoring")
local flags = require("postil.flags")
local page = require("postil.page")
local tree = require("postil.tree")
local memories = require("postil.memories")
local place = require("postil.place")
local playbook = require("postil.playbook")
local recall = require("postil.recall")
local server = require("postil.server")
local teams = require("postil.teams")
local ui = require("postil.ui")

local M = {}

---@class postil.Call
---@field text string All that follows the command's name.
---@field words string[]
---@field bang boolean
---@field place table The file, with the cursor or the range.
---@field selected? string
---@field is_mapped? boolean It comes from a mapping, so no line above the command has named where it writes.

--- A command about one memory.
local function on_memory(title, action)
  return function(call)
    memories.with_memory(title, nil, function(row)
      action(row, call)
    end)
  end
end

--- A command that changes one memory at once. The picker names its place, as does a line above a typed command.
--- From a mapping on the open memory nothing has, so it asks.
local function changing(verb, title, action)
  return function(call)
    memories.with_memory(title, nil, function(row, is_open)
      local question = ("%s “%s”, in %s?"):format(verb, row.label, row.place)
      if not (call.is_mapped and is_open) or vim.fn.confirm(question, "&Yes\n&No") == 1 then
        action(row, call)
      end
    end)
  end
end

--- A command that saves a memory. `action` gets the place with the flags' fields, and the rest of the text.
local function with_flags(action)
  return function(call)
    local fields, text = flags.parse(call.text)
    if not fields then
      return ui.fail(text)
    end
    action(vim.tbl_extend("force", call.place, fields), text)
  end
end

---@type table<string, fun(call: postil.Call)>
local COMMANDS = {
  recall = recall.recall,
  here = recall.here,
  seen = recall.seen,
  why = recall.why,
  keep = recall.keep,
  suggest = function(call)
    page.suggest(place.project({ path = call.text ~= "" and vim.fn.fnamemodify(call.text, ":p") or nil }))
  end,
  resume = function()
    page.resume(place.project())
  end,
  standup = function(call)
    page.standup(place.project({ span = call.words[1] }))
  end,
  browse = function(call)
    tree.open(place.project({ by = call.words[1] }))
  end,
  entries = function()
    memories.with_memory("The entries of which playbook?", { kind = "playbook" }, function(row)
      tree.open({ folder = row.folder, playbook = row.ref })
    end)
  end,
  versions = on_memory("The versions of which memory?", page.versions),
  replace = on_memory("Replace which memory?", function(row, call)
    authoring.replace(row, call.text)
  end),
  review = require("postil.review").all,
  lens = require("postil.lenses").run,
  tidy = require("postil.tidy").run,
  move = require("postil.move").run,
  restart = server.restart,
  remember = with_flags(authoring.remember),
  checkpoint = with_flags(authoring.checkpoint),
  plan = with_flags(authoring.plan),
  new = function(call)
    local has_kind = vim.list_contains(flags.VALUES.kind, call.words[1])
    with_flags(authoring.new)({ place = call.place, text = (has_kind and "--kind " or "") .. call.text })
  end,
  restore = function(call)
    memories.restore(call.text)
  end,
  run = function(call)
    if call.text ~= "" then
      return playbook.run({ ref = call.text, folder = call.place.uri })
    end
    memories.with_memory("Run which playbook?", { kind = "playbook" }, playbook.run)
  end,
  step = function(call)
    playbook.step(call.words[1], table.concat(call.words, " ", 2))
  end,
  log = function(call)
    if call.text ~= "" then
      return page.run_log({ ref = call.text, folder = call.place.uri })
    end
    memories.with_memory("The log of which playbook?", { kind = "playbook" }, page.run_log)
  end,
  forget = changing("Forget", "Forget which memory?", memories.forget),
  confirm = changing("Confirm", "Confirm which memory?", require("postil.review").confirm),
  retire = changing("Retire", "Retire which memory?", function(row)
    memories.retire({ ref = row.ref, folder = row.folder })
  end),
  helpful = on_memory("Which memory helped?", function(row)
    memories.feedback(row, true)
  end),
  unhelpful = on_memory("Which memory did not help?", function(row)
    memories.feedback(row, false)
  end),
  sync = teams.sync,
  propose = on_memory("Propose which memory?", function(row, call)
    if call.is_mapped then
      return memories.choose_promotion(row, "team")
    end
    teams.propose(row, call.words[1], call.bang)
  end),
  discard = changing("Discard", "Discard which draft?", teams.discard),
  merge = changing(
    "Merge the team's changes into",
    "Merge the team's changes into which draft?",
    teams.merge
  ),
  promote = on_memory("Promote which memory?", function(row, call)
    if not call.words[1] then
      return memories.choose_promotion(row)
    end
    memories.promote(row, call.words[1], call.words[2])
  end),
}

--- Completion must answer at once, so it asks only a server that is already up.
local function recalled(search)
  local client = server.client()
  search = vim.tbl_extend("force", search, { uri = place.here().uri, budget = 0, commits = false })
  local params = { command = "postil.recall", arguments = { search } }
  local reply = client
    and client.initialized
    and client:request_sync("workspace/executeCommand", params, 1000, 0)
  return reply and reply.result or {}
end

local function playbook_names()
  return vim.tbl_map(function(row)
    return row.source and row.id or vim.fn.fnamemodify(row.path, ":t:r")
  end, recalled({ kind = "playbook", limit = 200 }).memories or {})
end

local function filters(typed)
  local query = typed:match("^[%a-]+:") or ":"
  return vim.tbl_map(function(offer)
    return offer.label
  end, recalled({ query = query == ":" and query or typed, offers = true, limit = 0 }).offers or {})
end

local ARGUMENTS = {
  run = playbook_names,
  log = playbook_names,
  recall = filters,
  remember = { "--kind", "--scope" },
  checkpoint = { "--scope" },
  plan = { "--scope" },
  new = { "--scope", unpack(flags.VALUES.kind) },
  browse = { "kind", "tag", "scope", "source" },
  standup = { "day", "week" },
  step = { "done", "skip", "undo", "abandon" },
  tidy = { "undo" },
  promote = { "project", "team", "private", "user" },
}

function M.complete(typed, line)
  local name = line:match("Po%a*!?%s+(%S+)%s")
  local words = flags.VALUES[line:match("%-%-(%a+)%s+%S*$")]
    or name and (ARGUMENTS[name] or {})
    or vim.tbl_keys(COMMANDS)
  if type(words) == "function" then
    words = words(typed)
  end
  words = vim.tbl_filter(function(word)
    return vim.startswith(word, typed)
  end, words)
  table.sort(words)
  return words
end

--- A range that is the last visual selection means its characters, and any other its lines.
local function selection(given)
  local first, last = vim.fn.getpos("'<"), vim.fn.getpos("'>")
  if first[2] == given.line1 and last[2] == given.line2 and vim.fn.visualmode() == "v" then
    return table.concat(vim.fn.getregion(first, last), "\n")
  end
  return table.concat(vim.api.nvim_buf_get_lines(0, given.line1 - 1, given.line2, false), "\n")
end

--- Run a command for its `<Plug>` mapping.
function M.run_mapped(name)
  COMMANDS[name]({ text = "", words = {}, bang = false, place = place.here(), is_mapped = true })
end

---@param given vim.api.keyset.create_user_command.command_args
function M.run(given)
  local name, text = given.args:match("^%s*(%S*)%s*(.-)%s*$")
  local command = COMMANDS[name == "" and "recall" or name]
  if not command then
    return ui.fail(("'%s' is not a command. See :help postil-commands."):format(name))
  end
  local call =
    { text = text, words = vim.list_slice(given.fargs, 2), bang = given.bang, place = place.here() }
  if given.range > 0 then
    call.selected = selection(given)
    call.place.range = call.place.position
      and {
        start = { line = given.line1 - 1, character = 0 },
        ["end"] = { line = given.line2, character = 0 },
      }
  end
  command(call)
end

return M
