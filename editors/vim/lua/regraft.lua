-- Starts `regraft lsp` for rule files and graph text, in Neovim 0.7 or later:
--
--     require("regraft").setup({ command = "regraft", graph = "model.onnx", include = { "lib" } })
--
-- Each key is optional.
local M = {}

local clients = {} -- by root folder
local newest
local unnamed = {} -- buffers that wait for their first write

-- The repository that holds the file, or else its own folder.
local function root_of(path)
  local own = vim.fn.fnamemodify(path, ":p:h")
  local folder, below = own, nil
  while folder ~= below do
    if vim.fn.getftype(folder .. "/.git") ~= "" then
      return folder
    end
    folder, below = vim.fn.fnamemodify(folder, ":h"), folder
  end
  return own
end

local function show_lenses(buffer)
  if vim.lsp.codelens.enable then
    return vim.lsp.codelens.enable(true, { bufnr = buffer })
  end
  local function refresh()
    vim.api.nvim_buf_call(buffer, function()
      vim.lsp.codelens.refresh({ bufnr = buffer })
    end)
  end
  vim.api.nvim_create_autocmd({ "BufEnter", "BufWritePost", "InsertLeave", "TextChanged" }, {
    group = vim.api.nvim_create_augroup("regraft_lenses_" .. buffer, {}),
    buffer = buffer,
    callback = refresh,
  })
  refresh()
end

-- The command line would show only the last line of a counterexample or a failed test.
local function show_message(failure, params, ...)
  local lines = vim.split(params.message, "\n", { trimempty = true })
  if #lines < 2 then
    return vim.lsp.handlers["window/showMessage"](failure, params, ...)
  end
  vim.lsp.util.open_floating_preview(lines, "text", { border = "single" })
end

local function start(options, root)
  local config = {
    name = "regraft",
    cmd = { options.command or "regraft", "lsp" },
    root_dir = root,
    init_options = { graph = options.graph or "", include = options.include },
    handlers = { ["window/showMessage"] = show_message },
    on_attach = function(_, buffer)
      vim.bo[buffer].omnifunc = "v:lua.vim.lsp.omnifunc"
      show_lenses(buffer)
    end,
  }
  if vim.lsp.start then
    return vim.lsp.start(config)
  end
  return vim.lsp.start_client(config)
end

local function attach(options, buffer)
  if vim.bo[buffer].buftype ~= "" then
    return -- such as a hover's window
  end
  local path = vim.api.nvim_buf_get_name(buffer)
  unnamed[buffer] = path == ""
  if unnamed[buffer] then
    return -- the server knows a buffer by its name
  end
  -- The copy of a built-in file belongs to the project whose definition led to it.
  local root = path:find("regraft[/\\]built%-in%-") and newest or root_of(path)
  if not (clients[root] and vim.lsp.get_client_by_id(clients[root])) then
    clients[root] = start(options, root)
  end
  if clients[root] then
    newest = root
    vim.lsp.buf_attach_client(buffer, clients[root])
  end
end

function M.setup(options)
  local group = vim.api.nvim_create_augroup("regraft", {})
  vim.api.nvim_create_autocmd("BufWritePost", {
    group = group,
    callback = function(event)
      if unnamed[event.buf] then
        attach(options or {}, event.buf)
      end
    end,
  })
  vim.api.nvim_create_autocmd("FileType", {
    group = group,
    pattern = "regraft",
    callback = function(event)
      attach(options or {}, event.buf)
    end,
  })
end

return M
