#!/usr/bin/env escript
%% Compiles a module, and calls its loose statements or else its `main`.
%%! +Bd
-mode(interpret).

main([File, Folder, Root | Args]) ->
    [io:setopts(Device, [{encoding, unicode}]) || Device <- [standard_io, standard_error]],
    code:add_pathsa([Folder | [filename:join(Root, Built) || Built <- ["ebin" | filelib:wildcard("_build/default/lib/*/ebin", Root)]]]),
    Includes = [{i, Path} || Path <- [Folder, filename:join(Root, "include")]],
    Quick = [no_copt, no_ssa_opt, no_bsm_opt, no_postopt],
    case compile:file(File, [binary, return_errors, export_all | Quick ++ Includes]) of
        {ok, Module, Code} ->
            {module, Module} = code:load_binary(Module, File, Code),
            run(Module, File, Args);
        {error, Errors, _} ->
            [report(Name, Place, Explainer:format_error(Error)) || {Name, Own} <- Errors, {Place, Explainer, Error} <- Own],
            halt(1)
    end.

run(Module, File, Args) ->
    Entries = [{statements_, [Args]}, {main, [Args]}, {main, []}],
    try
        case [Entry || {Name, Given} = Entry <- Entries, erlang:function_exported(Module, Name, length(Given))] of
            [{Name, Given} | _] -> apply(Module, Name, Given);
            [] -> ok
        end
    catch
        Class:Reason:Stack ->
            Own = lists:takewhile(fun({Of, _, _, _}) -> not lists:member(Of, [erl_eval, escript]) end, Stack),
            Lines = [proplists:get_value(line, Place) || {Of, _, _, Place} <- Own, Of =:= Module],
            report(File, hd(Lines ++ [none]), erl_error:format_exception(Class, Reason, Own)),
            halt(1)
    end.

report(File, {Line, Column}, Text) -> io:format(standard_error, "~ts:~w:~w: ~ts~n", [File, Line, Column, Text]);
report(File, Line, Text) when is_integer(Line) -> io:format(standard_error, "~ts:~w: ~ts~n", [File, Line, Text]);
report(_, _, Text) -> io:format(standard_error, "~ts~n", [Text]).
