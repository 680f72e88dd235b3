-- Follows the plan that neovim_session.py gives, with Neovim's own client.
local plan = vim.fn.json_decode(vim.env.SESSION)
local patience, diagnostics = 120000, nil
local client = vim.lsp.start_client({
  cmd = plan.command,
  flags = { debounce_text_changes = 0 },
  handlers = {
    ["textDocument/publishDiagnostics"] = function(_, result) diagnostics = result.diagnostics end,
  },
})

local function take(step)
  if step.ask then
    local place = {
      textDocument = { uri = vim.uri_from_bufnr(0) },
      position = { line = step.at[1], character = step.at[2] },
    }
    local reply = vim.lsp.buf_request_sync(0, "textDocument/" .. step.ask, place, patience)[client]
    return assert(reply.result, vim.inspect(reply))
  end
  diagnostics = nil
  if step.text then
    vim.api.nvim_buf_set_lines(0, step.line, step.line + 1, true, { step.text })
  else
    vim.lsp.buf_attach_client(0, client)
  end
  assert(vim.wait(patience, function() return diagnostics ~= nil end, 1), "no diagnostics came")
  return diagnostics
end

local function server_cpu()
  local server = vim.api.nvim_get_proc_children(vim.fn.getpid())[1]
  local fields = vim.split(vim.fn.readfile("/proc/" .. server .. "/stat")[1], " ")
  return (fields[14] + fields[15]) / 100
end

local results = {}
for _, step in ipairs(plan.steps) do
  local cpu, start = server_cpu(), vim.loop.hrtime()
  local reply = take(step)
  local seconds = (vim.loop.hrtime() - start) / 1e9
  table.insert(results, { reply = reply, seconds = seconds, cpu = server_cpu() - cpu })
end
vim.fn.writefile({ vim.fn.json_encode(results) }, plan.to)
