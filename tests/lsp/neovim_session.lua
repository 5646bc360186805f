-- What a user does in test_lsp_editors.py. It ends with what the editor showed, in seen.json.
local seen = {}

local function await(what, condition)
  assert(vim.wait(60000, condition, 5), "no " .. what)
end

local function text()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n")
end

-- Each step returns to the editor's own loop, since only that reads keys and shows menus.
local function step(action)
  return function()
    local ok, message = pcall(action)
    if not ok then
      io.stderr:write(message)
      vim.cmd("cquit")
    end
  end
end

local function run_failing_test()
  vim.cmd("enew | set filetype=regraft")
  vim.api.nvim_buf_set_lines(0, 0, -1, true, { "rule r: F(x) => x", 'test "t": F(x) => G(x)' })
  vim.cmd("write new.rules")
  await("lens", function()
    return #vim.lsp.codelens.get(vim.lsp.codelens.enable and { bufnr = 0 } or 0) == 2
  end)
  vim.fn.cursor(2, 1)
  vim.lsp.codelens.run()
  await("window with the result", function()
    return #vim.api.nvim_list_wins() == 2
  end)
  seen.result = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(vim.api.nvim_list_wins()[2]), 0, -1, true)
end

local function rename_and_format()
  await("mended file", function()
    return #vim.diagnostic.get(0) == 0
  end)
  vim.fn.search("twice")
  vim.lsp.buf.rename("doubled")
  await("rename", function()
    return text():find("doubled")
  end)
  if vim.lsp.buf.format then
    vim.lsp.buf.format({ timeout_ms = 60000 })
  else
    vim.lsp.buf.formatting_sync(nil, 60000)
  end
  vim.cmd("wall")
  run_failing_test()
  vim.fn.writefile({ vim.fn.json_encode(seen) }, "seen.json")
  vim.cmd("qall")
end

local function complete()
  await("diagnostic", function()
    return #vim.diagnostic.get(0) > 0
  end)
  local diagnostic = vim.diagnostic.get(0)[1]
  seen.diagnostic = { diagnostic.lnum, diagnostic.col, diagnostic.message }
  vim.api.nvim_create_autocmd("CompleteChanged", {
    once = true,
    callback = function()
      seen.menu = vim.tbl_map(function(item)
        return item.word
      end, vim.fn.complete_info().items)
      vim.api.nvim_input("<C-y><Esc>")
    end,
  })
  vim.api.nvim_create_autocmd("InsertLeave", { once = true, callback = vim.schedule_wrap(step(rename_and_format)) })
  vim.fn.search("Transp", "e")
  vim.api.nvim_input("a<C-x><C-o>")
end

vim.o.completeopt = "menuone"
vim.schedule(step(complete))
