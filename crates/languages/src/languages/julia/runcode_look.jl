# Answers a query about a session's variables. src/look.rs describes the query and the answer.
# It calls `show` only for Julia's own simple types, and iterates only over its own collections.
module Look

Base.Experimental.@compiler_options optimize = 1

const MAX_TEXT, MAX_ITEMS, MAX_DEPTH = 200, 20, 3
const COMPARISONS = Dict("==" => ==, "!=" => !=, "<" => <, "<=" => <=, ">" => >, ">=" => >=)
const Sequence = Union{Array,BitArray,Tuple,Set,UnitRange,StepRange,StepRangeLen}
const Keyed = Union{Dict,IdDict,NamedTuple}

# The value of each caller's last expression.
const kept = Dict{String,Any}()
# The rows that were last sorted or filtered, by the query's token.
const orders = Dict{String,Vector{Int}}()

struct Refusal <: Exception
    message::String
end

shortened(text) = length(first(text, MAX_TEXT + 1)) > MAX_TEXT ? first(text, MAX_TEXT - 1) * "…" : String(text)
package_of(value) = nameof(Base.moduleroot(parentmodule(typeof(value))))
is_frame(value) = nameof(typeof(value)) == :DataFrame && package_of(value) == :DataFrames
is_simple(value) = value isa Union{Number,Char,Symbol,Nothing,Missing,AbstractRange} && package_of(value) in (:Core, :Base) ||
    package_of(value) == :Dates
is_opaque(value) = is_simple(value) || value isa Union{AbstractString,Function,Type,Module,IO,Task}
type_of(value) = value isa Function ? "Function" : string(typeof(value))

function size_of(value)
    is_frame(value) && return join(size(value), "×")
    value isa Union{Array,BitArray} && return join(size(value), "×")
    value isa Union{Sequence,Keyed,String} ? string(length(value)) : ""
end

# A value's parts, as pairs of a key and a value.
function parts(value)
    if value === Main
        is_own(name) = isdefined(Main, name) && !startswith(String(name), '#') && !(name in (:eval, :include))
        found = [name => getfield(Main, name) for name in names(Main; all = true) if is_own(name)]
        return filter(pair -> !(last(pair) isa Module), found)
    end
    is_frame(value) && return collect(pairs(eachcol(value)))
    value isa Keyed && return pairs(value)
    value isa Sequence && return enumerate(value)
    is_opaque(value) && return ()
    [name => getfield(value, name) for name in fieldnames(typeof(value)) if isdefined(value, name)]
end

function preview(@nospecialize(value), depth = 0)
    value isa Union{String,SubString{String}} && return repr(shortened(value))
    is_simple(value) && return shortened(package_of(value) == :Dates ? string(value) : repr(value))
    value isa Union{Function,Module,DataType} && return string(nameof(value))
    is_frame(value) && return shortened(join(Iterators.take(names(value), MAX_ITEMS), ", "))
    is_opaque(value) && return "<$(nameof(typeof(value)))>"
    texts = String[]
    for (key, item) in Iterators.take(parts(value), depth < MAX_DEPTH ? MAX_ITEMS : 0)
        push!(texts, (value isa Sequence ? "" : cell(key) * " = ") * preview(item, depth + 1))
        sum(length, texts) > MAX_TEXT && break
    end
    length(texts) < length(parts(value)) && push!(texts, "…")
    opening, closing = value isa Sequence ? ("[", "]") : ("$(value isa NamedTuple ? "" : nameof(typeof(value)))(", ")")
    shortened(opening * join(texts, ", ") * closing)
end

cell(value) = value isa Union{AbstractString,Symbol} ? shortened(string(value)) : preview(value, 1)

function part(value, name)
    for (key, item) in parts(value)
        cell(key) == name && return item
    end
    throw(Refusal("there is no `$name`"))
end

is_record(value) = value isa Keyed || !is_opaque(value) && !(value isa Sequence) && fieldcount(typeof(value)) > 0
is_table(value) = is_frame(value) || value isa Matrix ||
    value isa Vector && !isempty(value) && all(is_record, Iterators.take(value, MAX_ITEMS))

# A table's column names, its number of rows, and a function that gives the value at a row and a column.
function table(value)
    is_frame(value) && return names(value), size(value, 1), (row, column) -> value[row, column]
    value isa Matrix && return string.(axes(value, 2)), size(value, 1), (row, column) -> value[row, column]
    found = unique(key for record in Iterators.take(value, 1000) for (key, _) in parts(record))
    function field(row, column)
        record, key = value[row], found[column]
        record isa Keyed && return get(record, key, missing)
        key isa Symbol && isdefined(record, key) ? getfield(record, key) : missing
    end
    map(cell, found), length(value), field
end

function column_named(names, name)
    index = findfirst(==(name), names)
    index === nothing ? throw(Refusal("there is no column `$name`")) : index
end

is_number(value) = value isa Real && !(value isa Bool) && is_simple(value)
is_missing(value) = value === missing || value === nothing || value isa AbstractFloat && isnan(value)

function order(names, count, at, query)
    sort, descending, column, comparison, operand = query[7:11]
    rows = collect(1:count)
    if !isempty(comparison)
        number, wanted = tryparse(Float64, operand), lowercase(operand)
        function passes(value)
            comparison == "~" && return occursin(wanted, lowercase(cell(value)))
            is_missing(value) && return comparison == "!="
            compare = COMPARISONS[comparison]
            number !== nothing && is_number(value) ? compare(value, number) : compare(cell(value), operand)
        end
        searched = isempty(column) ? eachindex(names) : column_named(names, column)
        filter!(row -> any(index -> passes(at(row, index)), searched), rows)
    end
    isempty(sort) && return rows
    index = column_named(names, sort)
    present = filter(row -> !is_missing(at(row, index)), rows)
    values = [at(row, index) for row in present]
    keys = all(is_number, values) ? values : map(cell, values)
    vcat(present[sortperm(keys; rev = !isempty(descending))], filter(row -> is_missing(at(row, index)), rows))
end

window(items, offset, limit) = collect(Iterators.take(Iterators.drop(items, offset), limit))
about(value) = value === Main ? String[] : [type_of(value), size_of(value), preview(value)]
shape(value) = is_table(value) ? "table" : !is_simple(value) && length(parts(value)) > 0 ? "parts" : ""

function records(query)
    mode, slot = query
    offset, limit, first_column, max_columns = parse.(Int, query[3:6])
    value = foldl(part, query[13:end]; init = isempty(slot) ? Main : kept[slot])
    if mode != "auto" || !is_table(value)
        all = parts(value)
        body = [[cell(key); about(item); shape(item)] for (key, item) in window(all, offset, limit)]
        return [[["parts", string(length(all)), "0"]; about(value)], body...]
    end
    names, count, at = table(value)
    token = "$(query[12]) $count"
    haskey(orders, token) || (empty!(orders)[token] = order(names, count, at, query))
    shown, rows = window(eachindex(names), first_column, max_columns), window(orders[token], offset, limit)
    types = [count > 0 ? type_of(at(1, column)) : "" for column in shown]
    body = [[string(row); [cell(at(row, column)) for column in shown]] for row in rows]
    [[["table", string(length(orders[token])), string(length(names))]; about(value)], names[shown], types, body...]
end

function answer(expression, text)
    query = String.(split(text, '\x1f'))
    isempty(expression) || (kept[query[2]] = Core.eval(Main, Meta.parseall(expression)))
    found = try
        Base.invokelatest(records, query)
    catch problem
        problem isa InterruptException && rethrow()
        [["error", problem isa Refusal ? problem.message : "it can't be shown: $(nameof(typeof(problem)))"]]
    end
    clean(field) = replace(field, '\x1e' => '?', '\x1f' => '?')
    join(join(map(clean, record), '\x1f') * '\x1e' for record in found)
end

end
