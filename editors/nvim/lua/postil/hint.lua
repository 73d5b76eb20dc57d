-- While a command that writes at once is being typed, a line above it names where that goes.
local flags = require("postil.flags")
local place = require("postil.place")
local server = require("postil.server")
local ui = require("postil.ui")

local M = {}

local window, asked ---@type integer?, table?

local function saving(fields)
  return fields and { command = "destination", fields = fields, said = "Saves to %s" }
end

local function changing()
  return { command = "show", fields = {}, said = "Changes this memory, in %s" }
end

local function promoting(to, team)
  if to == "team" then
    return { command = "promotions", fields = {}, said = "Goes to %s", team = team }
  end
  return to and { command = "destination", fields = { scope = to }, said = "Goes to %s" }
end

--- For each command, given the text after its name: what to ask the server, and what to say.
local QUESTIONS = {
  remember = function(text)
    return saving((flags.parse(text)))
  end,
  checkpoint = function(text)
    local fields = flags.parse(text)
    return saving(fields and { kind = "checkpoint", scope = fields.scope })
  end,
  keep = function()
    return saving({ history = true })
  end,
  promote = function(text)
    return promoting(unpack(vim.split(text, "%s+", { trimempty = true })))
  end,
  propose = function(text)
    return promoting("team", text:match("%S+"))
  end,
  confirm = changing,
  discard = changing,
  forget = changing,
  merge = changing,
  retire = changing,
}

--- Of several teams, one must have been named.
local function place_in(reply, question)
  local fitting = vim.tbl_filter(function(choice)
    return choice.to == "team" and (question.team or choice.team) == choice.team
  end, reply.choices or {})
  return reply.place or #fitting == 1 and fitting[1].label
end

local function hide()
  if window then
    ui.close(window)
    window = nil
  end
end

local function show(said)
  local buffer = ui.scratch("postil-hint")
  ui.fill(buffer, " " .. said)
  window = ui.float(buffer, false, {
    row = vim.o.lines - math.max(1, vim.o.cmdheight) - 1,
    col = 0,
    width = vim.fn.strdisplaywidth(said) + 2,
    height = 1,
    border = "none",
    focusable = false,
    noautocmd = true,
  })
end

---@param line string The command line so far.
function M.follow(line)
  local name, text = line:match("Pos%a*!?%s+(%a+)%s*(.*)$")
  local question = QUESTIONS[name] and QUESTIONS[name](text) or nil
  if vim.deep_equal(question, asked) then
    return
  end
  asked = question
  if not question then
    return hide()
  end
  local function answered(reply)
    if asked == question then
      hide()
      local named = type(reply) == "table" and place_in(reply, question)
      if named then
        show(question.said:format(named))
      end
      vim.cmd.redraw()
    end
  end
  server.ask(question.command, vim.tbl_extend("force", place.here(), question.fields), answered, answered)
end

return M
