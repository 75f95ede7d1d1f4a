-- Workers of multiprocessing and concurrent.futures that are spawned, and so lack what `__main__` has defined.
local sessions = require("support.sessions")
local t = require("support")

local DEFINITIONS = [[
import abc, collections, concurrent.futures as cf, contextlib, dataclasses, enum, functools, multiprocessing as mp
import os, sqlite3, threading, typing, xml.dom.minidom
RATE, MISSING, BIG, lock, registry = 2, object(), list(range(50000)), threading.Lock(), []
database, state, T = sqlite3.connect(":memory:"), None, typing.TypeVar("T")
Pair = collections.namedtuple("Pair", "a b")

class Colour(enum.Enum):
    RED, GREEN = (1, "r"), (2, "g")
    def __init__(self, number, letter): self.letter = letter
    def loud(self): return self.letter.upper()

class Shape(abc.ABC):
    def __init_subclass__(cls): registry.append(cls.name)
    @abc.abstractmethod
    def area(self): return RATE

class Square(Shape):
    name = "square"
    __slots__ = ("side",)
    def __init__(self, side): self.side = side
    @property
    def twice(self): return 2 * self.side
    def area(self): return super().area() * self.side

@dataclasses.dataclass(frozen=True)
class Point(typing.Generic[T]):
    x: T
    tags: list = dataclasses.field(default_factory=list)

class Refused(Exception): pass
class Odd(Exception):
    def __init__(self, a, b): super().__init__(a)

@functools.lru_cache(None)
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
@functools.singledispatch
def kind(value): return "other"
kind.register(int, lambda value: "int")
@contextlib.contextmanager
def held():
    with lock: yield RATE
def counter():
    n = 0
    def up():
        nonlocal n
        n += 1
    return up, lambda: n
(up, count), unit = counter(), Square(3)

def scale(n): return n * RATE
def move(point): return dataclasses.replace(point, x=scale(point.x))
def everything(marker=MISSING):
    up()
    with held() as rate:
        return [marker is MISSING, rate, count(), fib(20), kind(1), Pair(1, 2), Colour.GREEN, Colour.RED.loud(), BIG[-1],
            unit.area(), unit.twice, isinstance(unit, Square), registry, dataclasses.asdict(Point(1)),
            xml.dom.minidom.parseString("<a/>").firstChild.tagName]
def begin(value):
    global state
    state = value
def get_state(): return state
def query(): return database.execute("select 1").fetchone()
def throw(kind, *words): raise kind(*words)
]]

local EVERYTHING = "[True, 2, 1, 6765, 'int', Pair(a=1, b=2), <Colour.GREEN: (2, 'g')>, 'R', 49999, 6, 6, True, "
  .. "['square'], {'x': 1, 'tags': []}, 'a']"

local function open(place)
  if place == "kernel" then
    t.setenv("JUPYTER_PATH", vim.fs.dirname(vim.fs.dirname(sessions.full_python())) .. "/share/jupyter")
    t.setenv("IPYTHONDIR", t.project())
    return sessions.open({ kernel = "python3" })
  end
  t.need("python3")
  return sessions.open({ language = "python", session = place == "session" and "workers" or nil })
end

local function fails(s, code, part)
  local result = s.run(code)
  t.eq(result.status, "failed", code)
  t.contains(result.stderr, part, code)
end

for _, place in ipairs({ "session", "kernel" }) do
  for _, method in ipairs({ "spawn", "forkserver" }) do
    t.test(("%s, %s: workers use what other runs define"):format(place, method), function()
      local s = open(place)
      s.ok(DEFINITIONS)
      s.ok(("mp.set_start_method(%q, force=True)\npool = mp.Pool(1, begin, ['ready'])"):format(method))
      t.eq(s.ok("pool.apply(everything)").value:gsub(",\n ", ", "), EVERYTHING)
      t.eq(s.ok("pool.map(move, [Point(1)]) == [Point(2)], pool.apply(get_state)").value, "(True, 'ready')")
      t.eq(s.ok("try: pool.apply(throw, [Refused])\nexcept Refused: print('caught')").stdout, "caught\n")

      -- The pool is older than these.
      s.ok("RATE = 10\ndef later(n): return scale(n) + 1")
      t.eq(s.ok("pool.map(later, [1]), pool.apply(get_state)").value, "([11], 'ready')")
      s.ok("def scale(n): return -n")
      t.eq(s.ok("pool.map(move, [Point(1)])").value, "[Point(x=-1, tags=[])]")

      fails(s, "pool.apply(query)", "`database` can't be sent to a worker")
      fails(s, "pool.apply(throw, [Odd, 1, 2])", "a worker's result can't be loaded")
      local code = "with cf.ProcessPoolExecutor(1) as workers: moved = list(workers.map(move, [Point(3)]))\nmoved"
      t.eq(s.ok(code).value, "[Point(x=-3, tags=[])]")
    end)
  end
end

t.test("a fork server's worker prints in its own run, and shares a queue that is a variable", function()
  local s = open("session")
  s.ok("import multiprocessing\nmp = multiprocessing.get_context('forkserver')\nqueue = mp.Queue()")
  s.ok("class Word(str): pass\ndef say(word):\n  print(word)\n  queue.put(Word(word))")
  for _, word in ipairs({ "first", "second" }) do
    local result =
      s.ok(("p = mp.Process(target=say, args=[%q])\np.start()\np.join()\ntype(queue.get()) is Word"):format(word))
    t.eq({ result.stdout, result.value }, { word .. "\n", "True" })
  end
end)

t.test("guarded code in a session makes its own connections, and uses earlier runs too", function()
  local s = open("session")
  s.ok("import multiprocessing as mp\nEARLIER = 5")
  local result = s.ok([[
import sqlite3
database = sqlite3.connect(":memory:")
LATER = EARLIER + 1
def query(): return database.execute("select ?", [LATER]).fetchone()
if __name__ == "__main__":
    with mp.get_context("spawn").Pool(1) as pool: print(pool.apply(query))
]])
  t.eq({ result.stdout, result.stderr }, { "(6,)\n", "" })
end)

t.test("a fragment with no guard starts its workers once", function()
  local code = "print('once')\nwith mp.get_context('spawn').Pool(1) as pool: all = pool.apply(everything)\nall"
  local result = open("fragment").ok(DEFINITIONS .. code)
  t.eq({ result.stdout, result.value, result.stderr }, { "once\n", EVERYTHING, "" })
end)

t.test("what a pool can't do fails", function()
  local s = open("session")
  s.ok("import multiprocessing as mp\nforked = mp.get_context('fork').Pool(1)")
  fails(s, "def late(): pass\nforked.apply(late)", "define it before the pool")
  fails(s, "with mp.get_context('spawn').Pool(1, int, ['x']) as pool: pool.map(abs, [1, 2])", "fail as they start")

  local code = [[
import multiprocessing as mp
if __name__ == "__main__":
    def inside(): pass
    with mp.get_context("spawn").Pool(1) as pool: pool.apply(inside)
]]
  fails(open("fragment"), code, "outside `if __name__`")
end)
