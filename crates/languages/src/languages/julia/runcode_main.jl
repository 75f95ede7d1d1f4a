# Runs the fragment in this folder as the main script.
let
    _, source, itself, folder = String.(split(read(joinpath(@__DIR__, "runcode_job"), String), '\x1f'))
    parts = Module()
    Base.include(parts, joinpath(@__DIR__, "runcode_fragment.jl"))
    call(name, arguments...) = Base.invokelatest(Core.eval(parts, name), arguments...)
    text = read(source, String)
    value, written = try
        call(:evaluate, text, itself, folder)
    catch problem
        call(:report, problem, catch_backtrace(), itself)
        exit(1)
    end
    if value !== nothing
        Base.include(parts, joinpath(@__DIR__, "runcode_value.jl"))
        shown = call(:value_text, value, written, text)
        shown === nothing || write(joinpath(@__DIR__, "value"), shown)
    end
end
