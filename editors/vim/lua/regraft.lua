-- Starts `regraft lsp` for rule files and graph text, in Neovim 0.7 or later:
--
--     require("regraft").setup({ command = "regraft", graph = "model.onnx", include = { "lib" } })
--
-- Each key is optional.
local M = {}

local clients = {} -- by root folder
local newest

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
  vim.api.nvim_create_autocmd({ "BufEnter", "BufWritePost", "InsertLeave" }, {
    group = vim.api.nvim_create_augroup("regraft_lenses_" .. buffer, {}),
    buffer = buffer,
    callback = refresh,
  })
  refresh()
end

local function start(options, root)
  local config = {
    name = "regraft",
    cmd = { options.command or "regraft", "lsp" },
    root_dir = root,
    init_options = { graph = options.graph or "", include = options.include },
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
  vim.api.nvim_create_autocmd("FileType", {
    group = vim.api.nvim_create_augroup("regraft", {}),
    pattern = "regraft",
    callback = function(event)
      attach(options or {}, event.buf)
    end,
  })
end

return M
