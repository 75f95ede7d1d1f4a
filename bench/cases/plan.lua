-- A dry run of one line that calls a helper, in a long buffer: from reading the buffer until its plan is known.
local tools = require("tools")

local LINES, ROUNDS = 5000, 15
local FIRST_BUDGET, UNCHANGED_BUDGET = 50, 5

--- `unit` is repeated with a number for `@`. The line of `tail` that calls `helper_7` is selected.
---@type table<string, { file: string, head?: string, unit: string, tail: string }>
local BUFFERS = {
  Python = {
    file = "long.py",
    head = "import math\n\n",
    unit = [[
def helper_@(values, limit):
    total = 0
    for value in values:
        if value > limit:
            total += math.floor(value) * @
    return total

]],
    tail = "print(helper_7([1, 2, 3], 1))",
  },
  TypeScript = {
    file = "long.ts",
    unit = [[
function helper_@(values: number[], limit: number): number {
  let total = 0;
  for (const value of values) {
    if (value > limit) {
      total += Math.floor(value) * @;
    }
  }
  return total;
}

]],
    tail = "console.log(helper_7([1, 2, 3], 1));",
  },
  Lua = {
    file = "long.lua",
    unit = [[
function helper_@(values, limit)
  local total = 0
  for _, value in ipairs(values) do
    if value > limit then
      total = total + math.floor(value) * @
    end
  end
  return total
end

]],
    tail = "print(helper_7({ 1, 2, 3 }, 1))",
  },
  Go = {
    file = "long.go",
    head = 'package main\n\nimport "fmt"\n\n',
    unit = [[
func helper_@(values []int, limit int) int {
	total := 0
	for _, value := range values {
		if value > limit {
			total += value * @
		}
	}
	return total
}

]],
    tail = "func main() {\n\tfmt.Println(helper_7([]int{1, 2, 3}, 1))\n}",
  },
  Rust = {
    file = "long.rs",
    unit = [[
fn helper_@(values: &[i64], limit: i64) -> i64 {
    let mut total = 0;
    for value in values {
        if *value > limit {
            total += value.abs() * @;
        }
    }
    total
}

]],
    tail = 'fn main() {\n    println!("{}", helper_7(&[1, 2, 3], 1));\n}',
  },
  ["C++"] = {
    file = "long.cpp",
    head = "#include <iostream>\n#include <vector>\n\n",
    unit = [[
int helper_@(const std::vector<int> &values, int limit) {
  int total = 0;
  for (int value : values) {
    if (value > limit) {
      total += value * @;
    }
  }
  return total;
}

]],
    tail = "int main() {\n  std::cout << helper_7({1, 2, 3}, 1);\n}",
  },
  Ruby = {
    file = "long.rb",
    unit = [[
def helper_@(values, limit)
  total = 0
  values.each do |value|
    if value > limit
      total += value.floor * @
    end
  end
  total
end

]],
    tail = "puts helper_7([1, 2, 3], 1)",
  },
}

--- Opens the language's file, and gives the line of its call.
---@param language string
---@return integer
local function open(language)
  local buffer = BUFFERS[language]
  local parts = { buffer.head or "" }
  for number = 1, math.ceil(LINES / select(2, buffer.unit:gsub("\n", ""))) do
    parts[#parts + 1] = buffer.unit:gsub("@", number)
  end
  vim.fn.writefile(vim.split(table.concat(parts) .. buffer.tail, "\n"), buffer.file)
  vim.cmd.edit(buffer.file)
  return vim.fn.search("helper_7(", "bw")
end

---@param language string
---@return string[][]
return function(language)
  local row = open(language)
  ---@type { plan?: { source: string }, message?: string }
  local result = {}
  local function plan(done)
    local piece = require("runcode.source").piece({ first = row, last = row })
    local request = { code = piece.code, language = piece.language, origin = piece.origin, dry_run = true }
    require("runcode").execute_code(request, function(outcome)
      result = outcome
      done()
    end)
  end
  local function timed()
    local total = tools.time(plan)
    local source = assert(result.plan, result.message).source
    assert(source:find("helper_7%(.*limit") and not source:find("helper_8"), "not just the helper was taken")
    return total
  end

  -- Loading the plugin and its library is not planning.
  tools.time(tools.ours({ command = "true" }))
  local first, edited, unchanged = timed(), {}, {}
  for round = 1, ROUNDS do
    vim.fn.append("$", vim.bo.commentstring:format("edit " .. round))
    edited[round] = timed()
    unchanged[round] = timed()
  end
  local again, same = tools.median(edited), tools.median(unchanged)
  local is_met = math.max(first, again) <= FIRST_BUDGET and same <= UNCHANGED_BUDGET
  local also = ("after an edit, %s; unchanged, %s"):format(tools.show(again), tools.show(same))
  local over = ("; **over** %d ms or %d ms"):format(FIRST_BUDGET, UNCHANGED_BUDGET)
  local work = ("The first plan in 5,000 lines of %s"):format(language)
  return { { work, tools.show(first), "", "", also .. (is_met and "" or over) } }
end
