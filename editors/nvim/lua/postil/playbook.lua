-- A playbook's run. The server prepares each block and says what is next; this asks, shows and reports back.
local place = require("postil.place")
local server = require("postil.server")
local settings = require("postil.settings")
local terminal = require("postil.terminal")
local ui = require("postil.ui")

local M = {}

local function go_to(run, line)
  local window = vim.fn.bufwinid(ui.buffer(run.uri))
  if line and window ~= -1 then
    pcall(vim.api.nvim_win_set_cursor, window, { line + 1, 0 })
  end
end

--- Ask for each of the `needs` in turn, and add the answers to `values`.
local function ask(needs, values, on_answered, index)
  local need = needs[index or 1]
  if not need then
    return on_answered()
  end
  local function answered(value)
    if value then
      vim.cmd.redraw()
      if need.required and vim.trim(value) == "" then
        return ui.fail(("%s is required, so nothing was started."):format(need.name))
      end
      values[need.name] = value
      ask(needs, values, on_answered, (index or 1) + 1)
    end
  end
  local prompt = vim.fn.strtrans(
    need.description and ("%s (%s): "):format(need.name, need.description) or need.name .. ": "
  )
  if not need.secret then
    return vim.ui.input({ prompt = prompt, default = need.value or need.default }, answered)
  end
  local typed, secret = pcall(vim.fn.inputsecret, prompt)
  answered(typed and (secret ~= "" and secret or need.default or "") or nil)
end

local function folder_of(run)
  return vim.uri_to_fname(run.folder or run.uri)
end

--- Neovim's own list of trusted folders decides, unless the option does.
local function is_trusted(run)
  local trusted = settings.get().trusted
  if trusted == "ask" then
    trusted = vim.secure.read(folder_of(run)) ~= nil
    vim.cmd.redraw()
  end
  return trusted == true
end

--- Without trust a run can only be ticked by hand. This says so before any param is asked for.
local function settle_trust(run, on_settled)
  local has_commands = vim.iter(run.steps):any(function(step)
    return step.script ~= nil
  end)
  if not has_commands or is_trusted(run) then
    return on_settled()
  end
  local choices = { { label = "Trust it…" }, { label = "Go on by hand: tick the steps, and run nothing" } }
  ui.choose("A playbook's commands run only in a trusted workspace", choices, "label", function(choice)
    if choice == choices[2] then
      return on_settled()
    elseif settings.get().trusted ~= "ask" then
      return settings.explain_trust()
    end
    vim.secure.trust({ action = "remove", path = folder_of(run) }) -- Neovim does not ask again after a denial.
    settle_trust(run, on_settled)
  end)
end

--- Open a playbook and start a run, or go on with the one under way.
function M.run(target)
  server.ask("run.get", server.target(target), function(run)
    if ui.buffer(run.uri) ~= vim.api.nvim_get_current_buf() then
      ui.edit(run.uri)
      vim.cmd.redraw()
    end
    local function begin(choice)
      local values = vim.empty_dict()
      local needs = vim.tbl_filter(function(param)
        return #run.steps > 0 and not (choice.resume and param.given)
      end, run.params)
      ask(needs, values, function()
        server.ask(
          "run.start",
          server.target(run, { params = values, resume = choice.resume }),
          function(started)
            go_to(started, started.line)
            if started.warning then
              return ui.warn(started.warning)
            end
            local said = "Step %d of %d. :Postil step takes it. %s"
            ui.tell(said:format(started.next or 1, #started.steps, started.ending))
          end
        )
      end)
    end
    local choices = { { label = "Start again", resume = false } }
    if run.started and not run.finished and run.next then
      table.insert(
        choices,
        1,
        { label = ("Go on at step %d of %d"):format(run.next, #run.steps), resume = true }
      )
    end
    settle_trust(run, function()
      ui.choose(run.title, target.resume and { choices[1] } or choices, "label", begin)
    end)
  end)
end

--- After a failure, offer the playbook's rollbacks and remedies. Choosing one only shows it.
local function offer_recovery(run)
  local choices = vim.list_extend(vim.deepcopy(run.recovery), { { title = "Not now" } })
  ui.choose(run.message, choices, "title", function(offer)
    if offer.step then
      go_to(run, run.steps[offer.step].line)
    end
    if offer.block then
      M.run_step(server.target(run, { step = offer.step, block = offer.block }))
    end
  end)
end

--- `change` has the `state` or the `exit` status, and perhaps a `note`.
local function mark(target, change)
  local block = { step = target.step, block = target.block }
  server.ask("run.mark", server.target(target, vim.tbl_extend("force", block, change)), function(run)
    local is_typing = vim.api.nvim_get_mode().mode == "i"
    if (change.exit or 0) == 0 then
      go_to(run, change.state ~= "pending" and not is_typing and run.line or nil)
      ui.tell(run.message)
    elseif #run.recovery > 0 and not is_typing and not run.steps[target.step].optional then
      offer_recovery(run)
    else
      ui.warn(run.message .. " Run it again, or :Postil step done|skip.")
    end
  end)
end

local function offer(target, launch)
  local block = server.target(target, { step = launch.step, block = launch.block })
  terminal.consent(launch, function()
    server.ask("run.mark", vim.tbl_extend("force", block, { state = "running" }), function()
      terminal.execute(launch, function(status)
        mark(block, { exit = status })
      end)
    end)
  end, function()
    mark(block, { state = "skipped" })
  end)
end

--- Ask for what the server says is lacking, until the block is ready.
local function prepare(target, values)
  local request = server.target(target, { step = target.step, block = target.block, values = values })
  server.ask("run.prepare", request, function(launch)
    local function give()
      ask(launch.needs, values, function()
        prepare(target, values)
      end)
    end
    local need = vim.iter(launch.needs):find(function(each)
      return each.source ~= nil
    end)
    if #launch.needs == 0 then
      return offer(target, launch)
    elseif not need then
      return give()
    end
    local choices = { { label = ("Run %s again"):format(need.source.title) }, { label = "Give the values" } }
    ui.choose(launch.lacks, choices, "label", function(choice)
      if choice ~= choices[1] then
        return give()
      end
      prepare(server.target(target, { step = need.source.step, block = need.source.block }), vim.empty_dict())
    end)
  end)
end

--- `target` names the playbook, and has the `step` and perhaps the `block`.
function M.run_step(target)
  server.ask("run.get", server.target(target), function(run)
    if not is_trusted(run) then
      return ui.fail("No step runs in a workspace that is not trusted. See :help postil-trust.")
    end
    prepare(target, vim.empty_dict())
  end)
end

M.STATES = { done = "done", skip = "skipped", undo = "pending" }

--- Act on the step or block at the cursor, else on the next. By default, run it, or tick it if it has no commands.
---@param verb? string
---@param note? string For the log.
function M.step(verb, note)
  if verb and verb ~= "abandon" and not M.STATES[verb] then
    return ui.fail(("'%s' is not known. Use done, skip, undo or abandon."):format(verb))
  elseif vim.bo.modified then
    return ui.fail("A run follows the saved playbook. Write or undo your changes first.")
  end
  server.ask("run.get", place.here(), function(run)
    if verb == "abandon" then
      server.ask("run.abandon", server.target(run, { announce = true }))
    elseif not run.here then
      ui.fail(run.warning)
    elseif run.steps[run.here.step].script and not verb then
      M.run_step(server.target(run, run.here))
    else
      mark(
        server.target(run, run.here),
        { state = M.STATES[verb or "done"], note = note ~= "" and note or nil }
      )
    end
  end)
end

return M
