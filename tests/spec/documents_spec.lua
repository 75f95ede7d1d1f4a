-- :RunCode all and above, and the recipes for notebooks.
local editor = require("support.editor")
local t = require("support")

local DOCUMENT = vim.split(
  [[
Prose.

```{python}
x = 6
```

```{bash}
$ word=seven
$ echo $word
sample
```

```{python}
#| eval: false
x = 0
```

```{python, eval=FALSE}
x = 1
```

```{perl}
print "perl\n";
```

```{python}
print(x * 7)
```]],
  "\n"
)

-- The status and output of each cell of the latest batch.
local function outcomes(child)
  return child:lua([[
    return vim.tbl_map(function(run)
      return run.result.status .. " " .. run.result.stdout
    end, require("runcode.runs").last().source.batch)
  ]])
end

local function open(lines, name)
  t.need("python3", "bash", "perl")
  return editor.open(name or "a.qmd", lines or DOCUMENT, { lines = 40 })
end

t.test("all shows every cell in one prompt, and runs each in its language", function()
  local child = open()
  child:type(":RunCode all<CR>")
  local screen = editor.ready(child)
  t.contains(screen, "4 of 4: python, a.qmd:27")
  t.contains(screen, "echo $word")
  child:type("y")
  child:see("ran 4 cells")
  t.eq(outcomes(child), { "ok ", "ok seven\n", "ok perl\n", "ok 42\n" })
  child:type("22G:RunCode! above<CR>")
  child:see("ran 2 cells")
  child:type(":RunCode! last<CR>")
  child:wait("select(2, vim.fn.execute('messages'):gsub('ran 2 cells', '')) == 2")
  child:type(":RunCode! all language=perl<CR>")
  child:see("ran 1 cell")
  editor.calm(child)
end)

t.test("a refusal, a dry run or a failure runs no further cell", function()
  local child = open({ "# %%", "x = 1", "# %%", "1 / 0", "# %%", "open('made', 'w')" }, "a.py")
  child:type(":RunCode all<CR>")
  editor.ready(child)
  child:type("n")
  editor.ended(child)
  t.eq(outcomes(child), { "denied ", "denied ", "denied " })
  child:type(":RunCode all dry_run=true<CR>")
  child:see("3 of 3: python")
  child:type(":RunCode! all<CR>")
  child:see("a.py:4: failed; 1 cell not run")
  t.eq(outcomes(child), { "ok ", "failed ", "cancelled " })
  t.eq({ child:lua("vim.diagnostic.get(0)[1].lnum"), (vim.uv.fs_stat(child.cwd .. "/made")) }, { 3 })
  editor.calm(child)
end)

t.test("one dangerous cell makes the whole dangerous, as a dry run shows", function()
  local child = open({ "```sh", "true", "```", "```console", "$ rm -rf /", "```" }, "a.md")
  child:type(":RunCode! all dry_run=true<CR>")
  t.matches(child:see("a.md:5: "), "[Dd]anger")
end)

t.test("next runs the fence below prose, and passes over those that do not run", function()
  local child = open()
  for _, expected in ipairs({ { "", 8 }, { "seven\n", 23 }, { "perl\n", 27 }, { "42\n", 27 } }) do
    t.eq({ editor.run(child, ":RunCode! next session=<CR>").stdout, child:lua("vim.fn.line('.')") }, expected)
  end
end)

t.test("what :RunCode insert writes passes `runcode run --check`", function()
  local code = "import sys; print(' vim' ': `r 1` `{a} \\u202e ```'); print('err', file=sys.stderr); 6 * 7"
  local child = open({ "> ```{python}", "> " .. code, "> ```" })
  editor.run(child, "2G:RunCode! insert<CR>")
  child:see("```result")
  child:cmd("write")
  local command = { t.root .. "/bin/runcode", "run", "--yes", "--check", "a.qmd" }
  local checked = vim.system(command, { cwd = child.cwd }):wait()
  t.eq({ checked.code, checked.stdout, checked.stderr }, { 0, "", "" })
  child:cmd("%s/> 42/> 41/ | write")
  t.eq(vim.system(command, { cwd = child.cwd }):wait().stdout, "-41\n+42\n")
end)

-- The first example in a language after a tag of the manual.
local function recipe(tag, language)
  local manual = t.read(t.root .. "/doc/runcode.txt")
  return manual:match("%*" .. vim.pesc(tag) .. "%*.- >" .. language .. "\n(.-)\n<")
end

t.test("the recipe for jupytext runs a notebook, and saves edits into it with its outputs kept", function()
  require("support.sessions").use_full_python()
  local function code_cell(source, outputs)
    return { cell_type = "code", source = source, outputs = outputs, execution_count = 1, metadata = vim.empty_dict() }
  end
  local kernelspec = { name = "python3", language = "python", display_name = "Python 3" }
  local notebook = { nbformat = 4, nbformat_minor = 4, metadata = { kernelspec = kernelspec } }
  notebook.cells = {
    code_cell("x = 6\nprint(x)", { { output_type = "stream", name = "stdout", text = "kept output" } }),
    { cell_type = "markdown", source = "Some prose.", metadata = vim.empty_dict() },
    code_cell("%%time\n!echo {x}\nprint(x * 7)", {}),
  }
  local cwd = t.project({ ["analysis.ipynb"] = vim.json.encode(notebook) })
  t.eq(vim.system({ "sh", "-c", recipe("runcode-jupytext", "sh") }, { cwd = cwd }):wait().code, 0)
  local child = t.child({ cwd = cwd, args = { "analysis.py" }, init = recipe("runcode-jupytext", "lua") })
  child:see("# %% [markdown]")
  child:type(":RunCode! all<CR>")
  child:see("ran 2 cells")
  t.matches(outcomes(child)[2], "^ok 6\n42\n")
  child:type(":%s/x \\* 7/x * 8/ | write<CR>")
  child:wait_for(function()
    return t.read(cwd .. "/analysis.ipynb"):find("x * 8", 1, true)
  end, "the notebook to change")
  t.contains(t.read(cwd .. "/analysis.ipynb"), "kept output")
  editor.calm(child)
end)

t.test("the recipe for quarto-nvim runs the cells that it is given, in one session", function()
  local child = open()
  local setup = "package.loaded.quarto = { setup = function(options) run_cell = options.codeRunner.default_method end }"
  child:lua(setup .. "\n" .. recipe("runcode-quarto", "lua"))
  -- As quarto-nvim does: rows count from 0, and a range ends at the start of the closing line.
  for _, row in ipairs({ 3, 26 }) do
    child:lua("run_cell({ lang = 'python', range = { from = { ..., 0 }, to = { ... + 1, 0 } } })", row)
  end
  child:see("\n  42")
end)
