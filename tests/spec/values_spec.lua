-- The value of a last expression, where a driver other than Python's writes it.
local editor = require("support.editor")
local t = require("support")
local target = require("support.target")

for _, case in ipairs({
  { "java", "javac", "Math.abs(-42);", "42" },
  { "haskell", "runghc", "6 * 7", "42" },
  { "ruby", "ruby", "6 * 7", "42" },
  { "julia", "julia", "6 * 7", "42" },
  { "r", "Rscript", "6 * 7", "[1] 42" },
}) do
  local language, program, code, value = unpack(case)
  t.test(language .. ": it comes back from a target", function()
    t.need(program)
    target.exec()
    local result = target.run({ code = code, language = language })
    t.eq({ result.status, result.value }, { "ok", value }, result.stderr)
  end)
end

t.test("R's is shown once, as its output has it", function()
  t.need("Rscript")
  local child = editor.open("a.R", { "6 * 7" })
  t.eq(editor.run(child, ":RunCode!<CR>").value, "[1] 42")
  child:see("exit 0")
  t.eq(editor.output(child), { "[1] 42" })
end)
