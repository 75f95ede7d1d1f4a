; The captures are described in crates/source/src/outline/marks.rs.

[(identifier) (shorthand_property_identifier) (shorthand_property_identifier_pattern) (this)] @name
(type_identifier) @name @read
[(property_identifier) (private_property_identifier)] @member
[(member_expression) (subscript_expression)] @access
(subscript_expression index: (_) @read)
[(call_expression) (new_expression)] @call
[(type_annotation) (computed_property_name)] @read

(import_clause) @import
(import_specifier name: (_) @skip alias: (_))
(lexical_declaration (variable_declarator name: (_) @declare))
(variable_declaration (variable_declarator name: (_) @declare.wide))
(variable_declarator value: (_) @value)
(assignment_expression left: (_) @assign right: (_) @value)
(augmented_assignment_expression left: (_) @update right: (_) @value) @effect
(update_expression (_) @update) @effect
(unary_expression "delete" argument: (_) @change) @effect
(assignment_pattern right: (_) @read)
(object_assignment_pattern right: (_) @read)
(for_in_statement left: (_) @declare right: (_) @value) @scope @effect
(catch_clause parameter: (_) @declare) @scope

[(function_declaration name: (_) @title) (generator_function_declaration name: (_) @title)] @function
[(function_expression) (generator_function) (arrow_function)] @function
(function_expression name: (_) @declare)
(method_definition name: (_) @title @member) @function
(formal_parameters) @parameter
(arrow_function parameter: (_) @parameter)
(required_parameter value: (_) @read)
[(class_declaration name: (_) @title) (abstract_class_declaration name: (_) @title)] @type
(class) @type
(class name: (_) @declare)
(public_field_definition value: (_) @later)
(decorator) @decorator
(type_parameter name: (_) @declare)
; A type may share its name with a value, so it overrides nothing.
[(interface_declaration name: (_) @title) (type_alias_declaration name: (_) @title)] @type @maybe
[(enum_declaration name: (_) @title) (internal_module name: (_) @title)] @type @maybe
[(function_type) (ambient_declaration) (function_signature)] @scope

[(statement_block) (switch_body)] @scope
[(statement_block) (switch_case) (switch_default)] @block
(try_statement body: (_) @sure)
[(if_statement) (ternary_expression)] @maybe
(for_statement) @scope @effect
[(while_statement) (do_statement) (return_statement) (await_expression)] @effect
(yield_expression) @iterator
[(template_string) (unary_expression)] @fresh
(binary_expression operator: ["+" "-" "*" "/" "%" "===" "!==" "==" "!=" "<" ">" "<=" ">="]) @fresh
[(number) (string) (template_string) (true) (false)] @literal
(if_statement condition: (_) @_test (#match? @_test "require.main|import.meta.main")) @entry

((call_expression function: (_) @_callee arguments: (arguments . (_) @test.name . (_))) @test
  (#match? @_callee "^(it|test|Deno\\.test)(\\.(only|skip|ignore|todo|concurrent|sequential|failing|fails))*($|\\.(each|for|skipIf|runIf)[(`<])"))
((call_expression function: (_) @_callee arguments: (arguments . (_) @test.name . (_))) @test.group
  (#match? @_callee "^(describe|suite)($|\\.)"))
