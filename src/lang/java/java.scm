; What the fault classes need to know of Java. `operators/tree/grammar.rs` explains the tags.

; Structure

(method_declaration
  type: (_) @function.signature name: (_) @function.name parameters: (_) @function.parameters) @function
(method_declaration body: (_) @function.body) @function
(method_declaration type: (_) @function.returns) @function
(method_declaration (modifiers "static" @function.signature)) @function
(constructor_declaration name: (_) @function.name body: (_) @function.body) @function
(compact_constructor_declaration name: (_) @function.name body: (_) @function.body) @function
(static_initializer (block) @function.body) @function
(class_declaration name: (_) @class.name) @class
(interface_declaration name: (_) @class.name) @class
(enum_declaration name: (_) @class.name) @class
(record_declaration name: (_) @class.name) @class
(object_creation_expression (class_body) @class)
(enum_constant body: (_) @class)
[(block) (constructor_body) (switch_block_statement_group) (for_statement) (try_with_resources_statement)] @block
(block (_) @statement)
(constructor_body (_) @statement)
(switch_block_statement_group (_) @statement)
(class_body (_) @statement)
(interface_body (_) @statement)
(enum_body (_) @statement)
(enum_body_declarations (_) @statement)
(program (_) @statement)
[(line_comment) (block_comment)] @comment
; It runs before the constructor can record its being entered.
(explicit_constructor_invocation) @outward

; Never seeded

[(annotation) (marker_annotation) (annotation_type_declaration) (import_declaration) (package_declaration)] @unseeded
(switch_label (expression) @unseeded)
((class_declaration (modifiers [(annotation name: (_) @_name) (marker_annotation name: (_) @_name)])) @unseeded
  (#match? @_name "(^|\\.)Generated$"))
((variable_declarator name: (_) @_name) @unseeded (#eq? @_name "serialVersionUID"))
(throw_statement (object_creation_expression arguments: (_) @unseeded))
(throw_statement (method_invocation arguments: (_) @unseeded))
(object_creation_expression type: (_) @_type arguments: (_) @unseeded (#match? @_type "(Exception|Error)$"))
(assert_statement ":" (_) @unseeded)
(constructor_declaration name: (_) @_name
  body: (constructor_body (explicit_constructor_invocation arguments: (_) @unseeded))
  (#match? @_name "(Exception|Error)$"))
(method_invocation object: (_) @_object name: (_) @_name arguments: (_) @unseeded
  (#match? @_object "(?i)(^|[._])(get)?(log|logger)(\\(\\))?$")
  (#match? @_name "^(trace|debug|info|warn|warning|error|severe|fatal|fine|finer|finest|config|log)$"))
(method_invocation name: (_) @_name arguments: (argument_list . (_) (_) @unseeded)
  (#any-of? @_name "requireNonNull" "checkNotNull" "checkArgument" "checkState" "notNull" "isTrue"))

; A string that names something: without its text, the call fails whatever the input.
(method_invocation name: (_) @_name arguments: (argument_list (string_literal) @unseeded)
  (#match? @_name "^(forName|loadClass|get(Declared)?(Method|Field)|getBytes|getInstance|getLogger|getBundle)$"))

; Where expressions stand. A loop that cannot end does not compile once it can.

(if_statement condition: (parenthesized_expression (expression) @condition))
(while_statement condition: (parenthesized_expression (expression) @condition))
(do_statement condition: (parenthesized_expression (expression) @condition))
(for_statement condition: (_) @condition)
(ternary_expression condition: (_) @condition)
(guard (expression) @condition)
(while_statement condition: (parenthesized_expression (true) @unseeded))
(do_statement condition: (parenthesized_expression (true) @unseeded))

(variable_declarator value: (_) @value)
(assignment_expression left: (_) @target right: (_) @value)
(return_statement (expression) @value)
(yield_statement (expression) @value)
(switch_rule (expression_statement (expression) @value))
(lambda_expression body: (expression) @value)
(argument_list (expression) @value)

(parenthesized_expression (expression) @wrapper.inner) @wrapper
(unary_expression operator: ["-" "+"] operand: (_) @wrapper.inner) @wrapper
(cast_expression value: (_) @wrapper.inner) @wrapper
(ternary_expression consequence: (_) @wrapper.inner alternative: (_) @wrapper.inner) @wrapper

; Expressions

(binary_expression operator: _ @operator)
(assignment_expression operator: _ @operator (#not-eq? @operator "="))
(update_expression ["++" "--"] @increment)
[(true) (false)] @boolean
[(decimal_integer_literal) (hex_integer_literal) (binary_integer_literal)] @integer
(octal_integer_literal) @integer @octal
(string_literal) @string @type.String
(string_literal (multiline_string_fragment)) @multiline
(primary_expression/identifier) @name
(assignment_expression left: (identifier) @name)
(field_access object: (_) @field.object field: (identifier) @field.name) @field
(method_invocation name: (_) @call.callee) @call
(method_invocation object: (_) @call.object) @call
(method_invocation arguments: (argument_list (expression) @call.argument)) @call
(object_creation_expression arguments: (argument_list (expression) @call.argument)) @call
(explicit_constructor_invocation arguments: (argument_list (expression) @call.argument)) @call
(enum_constant arguments: (argument_list (expression) @call.argument)) @call
(method_invocation name: (_) @_name arguments: (argument_list . (string_literal) @format)
  (#any-of? @_name "format" "printf"))
((method_invocation name: (_) @_name) @ordered
  (#any-of? @_name "min" "max" "equals" "requireNonNull" "checkNotNull" "notNull"))

(decimal_floating_point_literal) @float
(character_literal) @character
(unary_expression operator: ["!" "-" "~"] operand: (_) @negation.operand) @negation
(method_invocation name: (_) @_name arguments: (argument_list (expression) @bound)
  (#any-of? @_name "substring" "subSequence" "subList" "copyOfRange" "range" "rangeClosed"))
(expression_statement [(method_invocation) (assignment_expression) (update_expression)] @deletable.effect) @deletable
(continue_statement) @deletable @deletable.effect
(switch_label (expression) @arm.label) @arm
(enum_constant name: (_) @variant)

; Names

(method_declaration
  parameters: (formal_parameters [
    (formal_parameter type: (_) @local.type name: (_) @local)
    (spread_parameter (variable_declarator name: (_) @local))])
  body: (_) @local.scope)
(constructor_declaration
  parameters: (formal_parameters [
    (formal_parameter type: (_) @local.type name: (_) @local)
    (spread_parameter (variable_declarator name: (_) @local))])
  body: (_) @local.scope)
(record_declaration
  parameters: (formal_parameters (formal_parameter type: (_) @local.type name: (_) @local))
  body: (class_body (compact_constructor_declaration body: (_) @local.scope)))
(lambda_expression
  parameters: [
    (identifier) @local
    (inferred_parameters (identifier) @local)
    (formal_parameters (formal_parameter type: (_) @local.type name: (_) @local))]
  body: (_) @local.scope)
(local_variable_declaration type: (_) @local.type declarator: (variable_declarator name: (_) @local) @local.from)
(enhanced_for_statement type: (_) @local.type name: (_) @local body: (_) @local.scope)
(resource type: (_) @local.type name: (_) @local) @local.from
(catch_clause (catch_formal_parameter name: (_) @local) body: (_) @local.scope)
(instanceof_expression right: (_) @local.type name: (_) @local @local.from)
(type_pattern (identifier) @local @local.from)
(record_pattern_component (identifier) @local @local.from)
(this) @receiver

(field_declaration type: (_) @member.type declarator: (variable_declarator name: (_) @member))
(field_declaration (modifiers ["static" "final"] @member.modifier) declarator: (variable_declarator name: (_) @member))
(constant_declaration type: (_) @member.type declarator: (variable_declarator name: (_) @member))
(record_declaration parameters: (formal_parameters (formal_parameter type: (_) @member.type name: (_) @member)))
