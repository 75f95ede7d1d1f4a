-- What a live interpreter makes of the project around it.
local sessions = require("support.sessions")
local t = require("support")

t.test("an error in JavaScript's last expression is on its own line", function()
  t.need("node")
  local s = sessions.open({ session = "s", language = "javascript" })
  t.contains(s.run("let a = 1\n\n\nnope(a)").stderr, "snippet.js:4:1")
  t.contains(s.run("import 'node:os'\n\nnope(a)\n  .b").stderr, "snippet.js:3:1")
end)

t.test("components and aliases last, and each run keeps its own lines", function()
  t.need("typescript")
  local modules = vim.env.RUNCODE_TEST_JAVASCRIPT or t.missing("RUNCODE_TEST_JAVASCRIPT is not set")
  local s = sessions.open({ session = "s", language = "typescript" }, {
    ["tsconfig.json"] = '{ "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }',
    ["src/name.ts"] = "export const name: string = 'Ada'",
    ["node_modules/react/jsx-runtime.js"] = "exports.jsx = exports.jsxs = (tag, props) => [tag, props.children].join()",
  })
  t.ok(vim.uv.fs_symlink(modules .. "/esbuild", s.root .. "/node_modules/esbuild"))
  s.ok("import { name } from '@/name'\nconst hello = () => <p>it's {name}</p>")
  s.ok("type N = number\n\n\n\nconst bad = (n?: N) => <b>{n!.toFixed()}</b>")
  t.eq(s.ok("hello()").value, [["p,it's ,Ada"]])
  t.matches(s.run("\nbad()").stderr, "at bad %(snippet.ts:5:%d+%)\n[^\n]*snippet.ts:2:1%)\n$")
end)

t.test("Python finds src/, and the namespace package of a buffer", function()
  t.need("python3")
  local s = sessions.open({ session = "s", language = "python" }, {
    ["src/acme/base.py"] = "ONE = 1",
    ["src/acme/shop/cart.py"] = "",
  })
  t.eq(s.ok("from acme import base\nbase.ONE").value, "1")
  local origin = { name = "cart.py", path = s.root .. "/src/acme/shop/cart.py", line = 1 }
  t.eq(s.ok("from .. import base as same\nsame is base", { origin = origin }).value, "True")
end)
