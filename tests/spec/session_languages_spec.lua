-- Sessions in R, Julia, Ruby and SQL.
local sessions = require("support.sessions")
local t = require("support")

local function at_line(line, more)
  return vim.tbl_extend("force", { origin = { name = "cells", line = line } }, more or {})
end

for _, case in ipairs({
  {
    language = "r",
    program = "Rscript",
    define = "x <- 20\nfail <- function() {\n  stop('broken')\n}",
    value = { "x + 1", "[1] 21" },
    loops = { "cat('go\\n'); repeat {}", "cat('go\\n'); Sys.sleep(99)" },
    echo = "cat(readline('name? '), readLines('stdin'), Sys.getenv('V'), basename(getwd()), '\\n'); system('echo child')",
    leave = "quit(status = 3)",
  },
  {
    language = "julia",
    program = "julia",
    define = 'x = 20\nfunction fail()\n  error("broken")\nend',
    value = { "x + 1", "21" },
    loops = { 'println("go"); while true; rand(9) end', 'println("go"); sleep(99)' },
    echo = 'print("name? "); println(join([readline(), readline(), ENV["V"], basename(pwd()), ""], " ")); run(`echo child`)',
    leave = "exit(3)",
  },
  {
    language = "ruby",
    program = "ruby",
    define = "x = 20\ndef fail()\n  raise 'broken'\nend",
    value = { "x + 1", "21" },
    loops = { "puts 'go'; loop {}", "puts 'go'; gets" },
    echo = "print 'name? '; puts [gets.chomp, gets.chomp, ENV['V'], File.basename(Dir.pwd), ''].join(' '); system('echo child')",
    leave = "exit 3",
  },
}) do
  t.test(case.language .. ": state, values, true lines, input, interrupts and its end", function()
    t.need(case.program)
    local s = sessions.open({ session = "s", language = case.language }, { ["sub/file"] = "" })
    s.ok(case.define, at_line(10))
    t.eq(s.ok(case.value[1]).value, case.value[2])
    local result = s.run("\nfail()", at_line(30))
    t.eq({ result.status, result.diagnostics[1].line }, { "failed", 12 }, result.stderr)
    t.contains(result.diagnostics[1].message, "broken")
    t.lacks(result.stderr, "runcode")
    t.eq(s.run("x +* )", at_line(40)).diagnostics[1].line, 40)
    for _, name in ipairs({ "é", "again" }) do
      result = s.ok(case.echo, { stdin = name .. "\nb\n", env = { V = "'v'" }, cwd = "sub" })
      t.eq(result.stdout, ("name? %s b 'v' sub \nchild\n"):format(name))
    end
    for _, code in ipairs(case.loops) do
      s.interrupt(code)
    end
    t.eq(s.ok(case.value[1]).value, case.value[2])
    result = s.run(case.leave)
    t.eq(result.exit_code, 3)
    t.contains(result.message, "state was lost")
  end)
end

t.test("r: each plot is a picture, and a later run can add to one", function()
  t.need("Rscript")
  local s = sessions.open({ session = "s", language = "r" })
  for _, case in ipairs({
    { "plot(1:3); plot(1:3)", 2 },
    { "abline(h = 2)", 1 },
    { "x <- 1; par(mfrow = c(1, 2))", 0 },
    { "hist(1:9); plot(1)", 1 },
    { "png('own.png'); plot(1); invisible(dev.off())", 0 },
    { "grid::grid.newpage(); grid::grid.rect(); invisible(dev.off())", 1 },
    { "closeAllConnections(); rm(list = ls()); plot(1)", 1 },
  }) do
    local images = s.ok(case[1]).images or {}
    t.eq(#images, case[2], case[1])
    t.eq(images[1] and t.read(images[1]):sub(2, 4), images[1] and "PNG")
  end
  t.eq(vim.fn.readdir(s.root), { "own.png" })
end)

t.test("r and ruby: what the session has is not defined again", function()
  t.need("Rscript", "ruby")
  local s = sessions.open({ session = "s" })
  for language, lines in pairs({
    r = { "rate <- 2", "rate <- rate + 1", "cat(rate)" },
    ruby = { "rate = 2", "rate += 1", "print rate" },
  }) do
    local context, result = table.concat(lines, "\n"), nil
    for _, line in ipairs({ 1, 2, 2, 3 }) do
      result = s.ok(lines[line], { language = language, origin = { name = "a", line = line, context = context } })
    end
    t.eq({ result.stdout, result.missing }, { "4" }, language)
  end
end)

t.test("sql: one connection, with values, true lines and interrupts", function()
  t.need("sqlite3")
  local s = sessions.open({ session = "s", language = "sql" }, { ["sub/rows.csv"] = "7\n" })
  t.eq(s.ok("CREATE TEMP TABLE t(a);\nBEGIN; INSERT INTO t VALUES ('é')").stdout, "")
  local result = s.ok("SELECT 1;\n.headers on\nSELECT a\nFROM t")
  t.eq({ result.stdout, result.value, result.stderr }, { "1\na\né\n", "a\né", "" })
  result = s.run("ROLLBACK;\nSELECT absent FROM t;\nDROP TABLE t;", at_line(10))
  t.eq({ result.status, result.diagnostics[1].line }, { "failed", 11 }, result.stderr)
  t.eq(s.run(".bail off\nSELECT absent;\n.print on").status, "failed")
  s.interrupt(".print go\nWITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n;")
  s.ok(".headers off\n.import rows.csv t\n.output ignored.txt", { cwd = "sub" })
  t.eq(s.ok("SELECT * FROM t;").stdout, "7\n")
end)

t.test("bash: aliases last", function()
  t.need("bash")
  local s = sessions.open({ session = "s", language = "bash" })
  s.ok("alias greet='echo hello' printf=false command=false cd=false")
  t.eq(s.ok("greet you").stdout, "hello you\n")
end)

t.test("each of them keeps its state in the sandbox", function()
  t.need("bwrap", "Rscript", "julia", "ruby", "sqlite3")
  local s = sessions.open({ session = "s", sandbox = true })
  for language, code in pairs({ r = "x <- 1", julia = "x = 1", ruby = "x = 1", sql = "CREATE TABLE x(a);" }) do
    s.ok(code, { language = language })
    t.eq(vim.tbl_keys(s.variables({ language = language })), { "x" }, language)
  end
end)
