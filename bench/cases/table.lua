local tools = require("tools")

local ROWS, PAGE, ROUNDS = 1000000, 200, 9
local COLUMNS = "{'id': numpy.arange(n), 'price': numpy.random.rand(n), 'name': [f'item {i % 9973}' for i in range(n)]}"
local PYTHON = "import numpy, pandas, polars\nn = " .. ROWS .. "\ncolumns = " .. COLUMNS .. "\ndata = "

--- The name of each kind of table, its language, and code that makes one named `data`.
local TABLES = {
  { "pandas", "python", PYTHON .. "pandas.DataFrame(columns)" },
  { "polars", "python", PYTHON .. "polars.DataFrame(columns)" },
  { "a list of records", "python", PYTHON .. "pandas.DataFrame(columns).to_dict('records')" },
  { "R", "r", ("n <- %d; data <- data.frame(id = 1:n, price = runif(n), name = paste(1:n %%%% 9973))"):format(ROWS) },
  {
    "SQL",
    "sql",
    ("CREATE TABLE data AS SELECT value AS id, random() AS price, 'item' AS name FROM generate_series(1, %d);"):format(
      ROWS
    ),
  },
}

---@param language string
---@param offset integer
---@param sort? string
---@return number ms
local function time_page(language, offset, sort)
  local what = { session = "bench", language = language, path = { "data" }, offset = offset, limit = PAGE, sort = sort }
  return (
    tools.time(function(done)
      require("runcode").inspect(what, function(result)
        assert(result.table and #result.table.rows == PAGE and result.table.total == ROWS, result.message)
        done()
      end)
    end)
  )
end

--- The median time of pages from all over the table.
---@param language string
---@param sort? string
---@return string
local function time_pages(language, sort)
  local times = {}
  for round = 1, ROUNDS do
    times[round] = time_page(language, math.floor(ROWS * round / ROUNDS) - PAGE, sort)
  end
  return tools.show(tools.median(times))
end

---@return string[][]
return function()
  vim.env.PATH = vim.fs.dirname(vim.env.RUNCODE_TEST_PYTHON or vim.fn.exepath("python3")) .. ":" .. vim.env.PATH
  return vim.tbl_map(function(case)
    local name, language, code = unpack(case)
    local work = ("A page of a million rows: %s"):format(name)
    local made =
      require("runcode").execute_code({ code = code, language = language, session = "bench", confirm = false })
    local result = made:wait() --[[@as runcode.Result]]
    if result.status ~= "ok" then
      return { work, "", "", "", "not measured: " .. result.message }
    end
    local plain, sorting = time_pages(language), tools.show(time_page(language, 0, "price"))
    return {
      work,
      plain,
      "",
      "",
      ("sorting takes %s, and a page then %s"):format(sorting, time_pages(language, "price")),
    }
  end, TABLES)
end
