# Runs code in Main, with the scopes that its lines had in a function. It is included in a module of its own.
# All of it runs once for each run, so compiling it well would only cost time.
Base.Experimental.@compiler_options optimize = 0 infer = false

is(node, heads...) = node isa Expr && node.head in heads
defines(node) = is(node, :function, :->, :macro, :quote, :module) || is(node, :(=)) && is(node.args[1], :call, :where)
# These have loops, as compiling `any` and `map` for them would take longer than starting does.
function returns(node)
    node isa Expr && !defines(node) && !is(node, :macrocall) || return false
    for part in node.args
        returns(part) && return true
    end
    is(node, :return)
end
outermost(node) = is(node, :using, :import, :struct, :abstract, :const, :module, :macro, :error, :incomplete)
# Gives top-level blocks the REPL's soft scope, so that a loop can assign to the variables around it.
function soft(node)
    is(node, :for, :while, :try, :if, :block) && return Expr(:block, Expr(:softscope, true), node)
    is(node, :toplevel) || return node
    changed = Expr(:toplevel)
    for part in node.args
        push!(changed.args, soft(part))
    end
    changed
end

function with_scopes(code)
    returns(code) || return soft(code)
    body = Expr(:block, filter(!outermost, code.args)...)
    soft(Expr(:toplevel, filter(outermost, code.args)..., Expr(:call, Expr(:->, Expr(:tuple), body))))
end

# Gives the code's value, and its syntax tree. `itself` is the file that it is a part of.
function evaluate(text, itself, folder)
    Core.eval(Base, :(PROGRAM_FILE = $itself))
    task_local_storage()[:SOURCE_PATH] = joinpath(folder, basename(itself))
    folder in LOAD_PATH || push!(LOAD_PATH, folder)
    written = Meta.parseall(text; filename = itself)
    Core.eval(Main, with_scopes(written)), written
end

# Prints an error, without the frames that ran the code.
function report(problem, backtrace, itself)
    frames = stacktrace(backtrace)
    last = something(findlast(frame -> String(frame.file) == itself, frames), 0)
    text = Base.invokelatest(sprint, showerror, problem, frames[1:last]; context = stderr)
    # Julia takes a name without a folder, such as a buffer's, for one of its own files.
    println(stderr, "ERROR: ", replace(text, "./$itself:" => "$itself:"))
end
