-- `--scope` and `--kind` in the text of a command that saves a memory.
local M = {}

M.VALUES = {
  scope = { "project", "private", "user" },
  kind = {
    "lesson",
    "decision",
    "incident",
    "workaround",
    "convention",
    "fact",
    "checkpoint",
    "plan",
    "playbook",
  },
}

--- Flags stand before the text or after it. One that ends it with a value of another program's is text.
---@return table? fields
---@return string text Or without fields, what is wrong.
function M.parse(text)
  local fields = {}
  while vim.startswith(text, "--") and not text:match("^%-%-%s") do
    local name, value, rest = text:match("^%-%-([^%s=]*)[%s=]*(%S*)%s*(.*)$")
    if not M.VALUES[name] then
      return nil, ("--%s is not known. Use --scope or --kind, or put -- before the text."):format(name)
    elseif not vim.list_contains(M.VALUES[name], value) then
      return nil, ("--%s takes one of %s."):format(name, table.concat(M.VALUES[name], ", "))
    end
    fields[name], text = value, rest
  end
  if text:match("^%-%-%s") then
    return fields, (text:gsub("^%-%-%s+", ""))
  end
  while true do
    local rest, name, value = text:match("^(.-)%s+%-%-(%a+)[%s=]+(%a+)$")
    if not (M.VALUES[name] and vim.list_contains(M.VALUES[name], value)) then
      return fields, text
    end
    fields[name], text = value, rest
  end
end

return M
