# Runs fragments one after another in Main. src/session.rs describes the pipes.
module RuncodeSession

include("runcode_fragment.jl")
include("runcode_value.jl")

beside(name) = joinpath(@__DIR__, name)
const requests = open(beside("runcode_requests"))
const replies = open(beside("runcode_replies"), "w")

function reply(word, status = 0, value = nothing)
    folder = try pwd() catch; "" end
    shown = value === nothing ? UInt8[] : vcat(UInt8('='), filter(!iszero, Vector{UInt8}(value)))
    write(replies, "$word\0$status\0$folder\0", shown, "\0")
    flush(replies)
end

function look(expression, query)
    Base.invokelatest(isdefined, RuncodeSession, :Look) || include(beside("runcode_look.jl"))
    Base.invokelatest(Core.eval(RuncodeSession, :(Look.answer)), expression, query)
end

function run_code(fields, itself)
    cwd, _, _, folder, kind, text, query = fields[4:10]
    endswith(kind, " look") && return look(text, query)
    isempty(cwd) || cd(cwd)
    for at in 11:2:length(fields)
        ENV[fields[at]] = fields[at + 1]
    end
    value, written = evaluate(text, itself, folder)
    value === nothing ? nothing : Base.invokelatest(value_text, value, written, text)
end

function run(fields)
    input = open(isempty(fields[1]) ? "/dev/null" : beside(fields[1]))
    redirect_stdin(input)
    itself = isempty(fields[6]) ? fields[5] : fields[6]
    # An interrupt that came between runs is for none of them.
    try reenable_sigint(() -> ccall(:jl_gc_safepoint, Cvoid, ())) catch end
    reply("started")
    status, shown = try
        0, reenable_sigint(() -> run_code(fields, itself))
    catch problem
        problem isa InterruptException || report(problem, catch_backtrace(), itself)
        problem isa InterruptException ? 130 : 1, nothing
    end
    flush(stdout)
    flush(stderr)
    Libc.flush_cstdio()
    redirect_stdin(devnull)
    close(input)
    reply("done", status, shown)
end

has(name) = Base.invokelatest(isdefined, Main, Symbol(name))

function serve()
    reply("ready")
    while (header = read(requests, 10); length(header) == 10)
        fields = String.(split(String(read(requests, parse(Int, String(header)))), '\0'))
        if fields[1] == "names"
            reply("has " * join(Int(has(word[2:end])) for word in fields[3:end]))
        else
            run(fields)
        end
    end
end

end

Base.exit_on_sigint(false)
disable_sigint(RuncodeSession.serve)
