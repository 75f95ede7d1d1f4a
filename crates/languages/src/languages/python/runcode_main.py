"""Loads the driver, compiled if an earlier run has kept that. A copy of the fragment runs this too."""


def main(namespace: dict) -> None:
    # The fragment takes over this module's globals, so everything here is local.
    import _imp
    import marshal
    import os
    import sys

    del namespace["main"]
    here = os.path.dirname(namespace["__file__"]) + os.sep
    cache = None
    try:
        with open(here + "runcode_cache", "rb") as file:
            cache = os.path.join(
                os.fsdecode(file.read()),
                "python-%s-%x-%d" % (sys.implementation.name, sys.hexversion, sys.flags.optimize),
            )
        with open(cache, "rb") as file:
            compiled = marshal.loads(file.read())
        driver = sys.modules["runcode_fragment"] = type(sys)("runcode_fragment")
    except (OSError, EOFError, ValueError):
        if sys.hexversion < 0x03080000:
            # Too old for `await` outside a function, so the code runs as a plain script.
            os.execv(sys.executable, [sys.executable, here + "snippet.py", *sys.argv[1:]])
        sys.path.insert(0, here[:-1])
        driver = __import__("runcode_fragment")
        driver.keep_compiled(cache)
    else:
        driver.__file__ = here + "runcode_fragment.py"
        _imp._fix_co_filename(compiled["runcode_fragment"], driver.__file__)  # type: ignore[attr-defined]
        exec(compiled["runcode_fragment"], vars(driver))
        driver.COMPILED.update(compiled)
    driver.part("runcode_program").main(namespace)


main(globals())
