# Runs the fragment in this folder as the main script.
#
# Julia takes a millisecond or more over each line here, and several over each function that it must compile.
# So this does what runcode_fragment.jl's `evaluate` does by itself, and loads that file only when it is needed.
let here = dirname(PROGRAM_FILE), job = open(string(here, "/runcode_job"))
    readuntil(job, 0x1f)
    text = read(String(readuntil(job, 0x1f)), String)
    itself = String(readuntil(job, 0x1f))
    folder = String(readuntil(job, 0x1f))
    close(job)
    Core.eval(Base, Expr(:(=), :PROGRAM_FILE, itself))
    task_local_storage()[:SOURCE_PATH] = string(folder, "/snippet.jl")
    push!(LOAD_PATH, folder)
    parts = Module()
    fragment = string(here, "/runcode_fragment.jl")
    code = written = Meta.parseall(text; filename = itself)
    if isfile(string(here, "/runcode_has_blocks"))
        Base.include(parts, fragment)
        code = Core.eval(parts, Expr(:call, :with_scopes, QuoteNode(code)))
    end
    value = try
        Core.eval(Main, code)
    catch problem
        Base.include(parts, fragment)
        Core.eval(parts, Expr(:call, :report, QuoteNode(problem), catch_backtrace(), itself))
        exit(1)
    end
    if value !== nothing
        Base.include(parts, fragment)
        Base.include(parts, string(here, "/runcode_value.jl"))
        Core.eval(parts, Expr(:call, :keep_value, QuoteNode(value), QuoteNode(written), text))
    end
end
