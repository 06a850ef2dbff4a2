; What the fault classes need to know of C. `operators/tree/grammar.rs` explains the tags. The text that
; is parsed has no directives: see `directives.rs`.

; Structure. A name lies under a declarator for each `*` or `[]` of its type.

(function_definition type: (_) @function.signature body: (_) @function.body) @function
(function_definition type: (_) @function.returns declarator: (function_declarator declarator: (identifier))) @function
(function_definition declarator: [
  (function_declarator declarator: [(identifier) @function.name (_ declarator: (identifier) @function.name)] parameters: (_) @function.parameters)
  (_ declarator: (function_declarator declarator: (identifier) @function.name parameters: (_) @function.parameters))
  (_ declarator: (_ declarator: (function_declarator declarator: (identifier) @function.name parameters: (_) @function.parameters)))]) @function
(struct_specifier name: (_) @class.name body: (_)) @class
(union_specifier name: (_) @class.name body: (_)) @class
(enum_specifier name: (_) @class.name body: (_)) @class
(type_definition declarator: [(type_identifier) @class.name (_ declarator: (type_identifier) @class.name)]) @class
[(compound_statement) (for_statement)] @block
(compound_statement (_) @statement)
(case_statement ":" (_) @statement)
(translation_unit (_) @statement)
(comment) @comment

; Never seeded

[(sizeof_expression) (attribute_specifier) (gnu_asm_expression) (bitfield_clause) (parameter_list)] @unseeded
(case_statement value: (_) @unseeded)
(call_expression function: (_) @_name arguments: (_) @unseeded
  (#match? @_name "^(assert|_?[Ss]tatic_assert|perror|syslog|v?(err|warn)x?|(?i:log_?(trace|debug|info|warn|warning|error|fatal)?))$")
  (#not-eq? @_name "log"))
(call_expression arguments: (argument_list (identifier) @_stream) @unseeded (#eq? @_stream "stderr"))
(_ condition: (parenthesized_expression [(number_literal) (true) (false)] @unseeded))

; Where expressions stand

(if_statement condition: (parenthesized_expression [(expression) (comma_expression)] @condition @_test))
(while_statement condition: (parenthesized_expression [(expression) (comma_expression)] @condition @_test))
(do_statement condition: (parenthesized_expression [(expression) (comma_expression)] @condition @_test))
(for_statement condition: (_) @condition @_test)
(conditional_expression condition: (_) @condition)

(init_declarator value: (_) @value)
(initializer_pair value: (_) @value)
(assignment_expression left: (_) @target right: (_) @value)
(return_statement (expression) @value)
(argument_list (expression) @value)

(parenthesized_expression (expression) @wrapper.inner) @wrapper
(unary_expression operator: ["-" "+"] argument: (_) @wrapper.inner) @wrapper
(pointer_expression operator: "&" argument: (_) @wrapper.inner) @wrapper
(cast_expression value: (_) @wrapper.inner) @wrapper
(conditional_expression consequence: (_) @wrapper.inner alternative: (_) @wrapper.inner) @wrapper
(concatenated_string (string_literal) @wrapper.inner) @wrapper

; Expressions

(binary_expression operator: _ @operator)
(assignment_expression operator: _ @operator (#not-eq? @operator "="))
(update_expression operator: _ @increment)
[(true) (false)] @boolean
((number_literal) @integer (#match? @integer "^[-+]?(0[xX][0-9a-fA-F]+|0[bB][01]+|[0-9]+)[uUlL]*$"))
((number_literal) @octal (#match? @octal "^[-+]?0[0-7]+[uUlL]*$"))
((number_literal) @float (#match? @float "^[-+]?[0-9]*[.][0-9]*[fF]?$"))
(string_literal) @string
(char_literal) @character
(expression/identifier) @name @constant
(assignment_expression left: (identifier) @name)
(field_expression argument: (_) @field.object field: (_) @field.name) @field
(call_expression function: (identifier) @call.callee) @call
(call_expression arguments: (argument_list (expression) @call.argument)) @call
(call_expression function: (_) @_name arguments: (argument_list (string_literal) @format) (#match? @_name "(print|scan)f$"))
((call_expression function: (_) @_name) @ordered (#match? @_name "^(f?min|f?max|MIN|MAX|calloc)$"))
(unary_expression operator: ["!" "-" "~"] argument: (_) @negation.operand) @negation
(for_statement condition: (binary_expression operator: ["<" "<=" ">" ">="] right: (_) @bound))
(call_expression function: (_) @_name arguments: (argument_list (expression) @bound .)
  (#match? @_name "^(mem(cpy|move|set|cmp|chr)|strn(cpy|cat|cmp|casecmp))$"))
(expression_statement [(call_expression) (assignment_expression) (update_expression)] @deletable.effect) @deletable
(continue_statement) @deletable @deletable.effect
(case_statement value: (identifier) @arm.label) @arm
(enumerator name: (_) @variant)

; Names. The second and third patterns are for definitions in the style of Kernighan and Ritchie.

(function_definition
  declarator: [
    (function_declarator parameters: (parameter_list (parameter_declaration type: [(_ name: (_) @local.type) (_ !name) @local.type]
      declarator: [(identifier) @local (_ declarator: (identifier) @local) (_ declarator: (_ declarator: (identifier) @local))])))
    (_ declarator: (function_declarator parameters: (parameter_list (parameter_declaration type: [(_ name: (_) @local.type) (_ !name) @local.type]
      declarator: [(identifier) @local (_ declarator: (identifier) @local) (_ declarator: (_ declarator: (identifier) @local))]))))]
  body: (_) @local.scope)
(function_definition declarator: (function_declarator parameters: (parameter_list (identifier) @local)) body: (_) @local.scope)
(function_definition
  (declaration type: (_) @local.type
    declarator: [(identifier) @local (_ declarator: (identifier) @local) (_ declarator: (_ declarator: (identifier) @local))])
  body: (_) @local.scope)
(declaration type: [(_ name: (_) @local.type) (_ !name) @local.type]
  declarator: [(identifier) @local (_ declarator: (identifier) @local) (_ declarator: (_ declarator: (identifier) @local))
    (_ declarator: (_ declarator: (_ declarator: (identifier) @local)))] @local.from)
(field_declaration type: (_) @member.type
  declarator: [(field_identifier) @member (_ declarator: (field_identifier) @member) (_ declarator: (_ declarator: (field_identifier) @member))])

; For `clauses.rs`, with `_test` above

[(expression_statement) (return_statement) (break_statement) (continue_statement) (goto_statement)] @_simple
(for_statement initializer: [(expression) (comma_expression)] @_effect)
(for_statement update: (_) @_effect)
(switch_statement condition: (parenthesized_expression [(expression) (comma_expression)] @_switched))
(case_statement ":" @_label)
(init_declarator
  declarator: [(identifier) @_initial.name (pointer_declarator declarator: [(identifier) @_initial.name (pointer_declarator declarator: (identifier) @_initial.name)])]
  value: (expression) @_initial)
((declaration (storage_class_specifier) @_class) @_fixed (#any-of? @_class "static" "extern" "thread_local" "__thread"))
(binary_expression operator: "&&" right: (_) @_and)
(binary_expression operator: "||" right: (_) @_or)
(conditional_expression condition: (_) @_choice consequence: (_) @_choice.arm alternative: (_) @_choice.arm)
[(argument_list) (sizeof_expression) (type_descriptor) (generic_expression) (initializer_list) (array_declarator) (type_definition) (enum_specifier)] @_fixed
(case_statement value: (_) @_fixed)
(compound_literal_expression) @_temporary
