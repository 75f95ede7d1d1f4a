# Makes the text of a program's last value. It is included after runcode_fragment.jl.
const TIMEOUT_SECONDS = 2.0
const MAX_LENGTH = 2^20 + 1
const STATEMENTS = (:function, :macro, :struct, :abstract, :primitive, :module, :const, :global, :local)
# What these return was printed already, or only says that they worked.
const QUIET = Symbol.(split("write include atexit run @show @doc @enum @test @testset @test_throws @btime"))

name_of(node) = node isa GlobalRef ? node.name : node isa QuoteNode ? node.value :
    is(node, :.) ? name_of(node.args[end]) : is(node, :call, :where, :(::)) ? name_of(node.args[1]) : node
assigns(node) = endswith(String(node.head), "=")

# Whether the last expression under `node` is there for its value. `bodies` has those of the program's
# own functions, since a call of one that ends in `@show x` has printed its value too.
function gives(node, bodies, within_function = false)
    node isa Expr || return true
    parts = filter(part -> !(part isa LineNumberNode), node.args)
    each(nodes) = all(part -> gives(part, bodies, within_function), nodes)
    isempty(parts) && return true
    is(node, :toplevel, :block, :let, :return, :&&, :||) && return each(parts[end:end])
    is(node, :if, :elseif) && return each(parts[2:end])
    is(node, :try, :do) && return each(parts[1:1])
    is(node, :call, :macrocall) || return within_function || !(assigns(node) || node.head in STATEMENTS)
    name = name_of(parts[1])
    haskey(bodies, name) && return gives(pop!(bodies, name), bodies, true)
    !(name in QUIET) && (is(node, :call) || each(parts[end:end]))
end

function ends_in_value(code, text)
    is_function(node) = is(node, :function, :(=)) && length(node.args) == 2 && is(node.args[1], :call, :where, :(::))
    bodies = Dict{Any,Any}(name_of(node.args[1]) => node.args[2] for node in code.args if is_function(node))
    # As in the REPL, a `;` at the end hides the value. Only a line with a `;` is a `toplevel` of its own.
    hidden = is(code.args[end], :toplevel) && occursin(r";\s*(#[^\n]*\s*)*\z", text)
    !hidden && gives(code, bodies)
end

# A stream that throws once `show` has written too much.
struct Bounded <: IO
    buffer::IOBuffer
end
is_full(io) = position(io.buffer) >= MAX_LENGTH
Base.write(io::Bounded, byte::UInt8) = is_full(io) ? error("full") : write(io.buffer, byte)
Base.unsafe_write(io::Bounded, bytes::Ptr{UInt8}, count::UInt) =
    is_full(io) ? error("full") : unsafe_write(io.buffer, bytes, min(count, UInt(MAX_LENGTH)))

# `show` may fail, print or wait for ever, so it is a task of its own, and muted.
function describe(value)
    # These types' `show` is precompiled and safe, so they need no task.
    value isa Union{Bool,Int,Float64} && return repr(value)
    io = Bounded(IOBuffer())
    task = @task show(IOContext(io, :limit => true, :module => Main), value)
    redirect_stdout(devnull) do
        redirect_stderr(devnull) do
            schedule(task)
            yield()
            istaskdone(task) || timedwait(() -> istaskdone(task), TIMEOUT_SECONDS)
        end
    end
    is_full(io) || istaskdone(task) && !istaskfailed(task) ? take!(io.buffer) : "<$(nameof(typeof(value)))>"
end

function value_text(value, code, text)
    try
        value isa Union{IO,Task} || !ends_in_value(code, text) ? nothing : describe(value)
    catch
        # The program succeeded, so a failure to show its value is not an error.
        nothing
    end
end

function keep_value(value, code, text)
    shown = value_text(value, code, text)
    shown === nothing || write(joinpath(@__DIR__, "value"), shown)
end
