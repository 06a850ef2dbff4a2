; What the fault classes need to know of PHP. `operators/tree/grammar.rs` explains the tags.

; Structure

(function_definition name: (_) @function.name parameters: (_) @function.parameters body: (_) @function.body) @function
(method_declaration name: (_) @function.name parameters: (_) @function.parameters body: (_) @function.body) @function
(anonymous_function body: (_) @function.body) @function
(function_definition return_type: (_) @function.signature @function.returns) @function
(method_declaration return_type: (_) @function.signature @function.returns body: (_)) @function
(method_declaration [(static_modifier) (visibility_modifier)] @function.signature body: (_)) @function
(class_declaration name: (_) @class.name) @class
(trait_declaration name: (_) @class.name) @class
(enum_declaration name: (_) @class.name) @class
(anonymous_class) @class
[(compound_statement) (colon_block) (case_statement) (default_statement) (else_clause) (else_if_clause)] @block
(if_statement body: (_) @block)
[(while_statement) (do_statement) (for_statement) (foreach_statement)] @block
(statement) @statement
[(method_declaration) (property_declaration) (const_declaration) (enum_case)] @statement
(comment) @comment
"yield" @outward

; Never seeded

[(attribute_list) (declare_statement) (unset_statement) (heredoc_body) (shell_command_expression)
  (include_expression) (include_once_expression) (require_expression) (require_once_expression)] @unseeded
(break_statement (_) @unseeded)
(continue_statement (_) @unseeded)
(throw_expression [(object_creation_expression) (scoped_call_expression) (member_call_expression)] @unseeded)
((class_declaration (base_clause) @_base) @unseeded (#match? @_base "TestCase$"))
((object_creation_expression [(name) (qualified_name)] @_class) @unseeded (#match? @_class "(Exception|Error)$"))
(class_declaration (base_clause) @_base
  body: (declaration_list (method_declaration name: (_) @_name body: (_) @unseeded))
  (#match? @_base "(Exception|Error)$") (#eq? @_name "__construct"))
((function_call_expression function: (_) @_callee arguments: (_) @unseeded) @unseeded
  (#match? @_callee "^\\\\?(error_log|trigger_error|user_error|trigger_deprecation|syslog|assert)$"))
((member_call_expression object: (_) @_object name: (_) @_name arguments: (_) @unseeded) @unseeded
  (#match? @_object "(?i)(^|[$>_])(get)?(log|logger)(\\(\\))?$")
  (#match? @_name "^(debug|info|notice|warn|warning|error|critical|alert|emergency|log)$"))
((nullsafe_member_call_expression object: (_) @_object arguments: (_) @unseeded) @unseeded
  (#match? @_object "(?i)[$>_](log|logger)$"))
((scoped_call_expression scope: (_) @_class arguments: (_) @unseeded) @unseeded
  (#match? @_class "(^|\\\\)Log(ger)?$"))

; A string that names something, or is a pattern: without its text, the call fails whatever the input.
(function_call_expression function: (_) @_callee
  arguments: (arguments . (argument [(string) (encapsed_string)] @unseeded))
  (#match? @_callee "^\\\\?(preg_\\w+|explode|define|constant|array_map|call_user_func\\w*|hash\\w*|spl_autoload_register|set_\\w+_handler|register_shutdown_function|file|file_\\w+_contents|date_default_timezone_set)$"))
(function_call_expression function: (_) @_callee arguments: (arguments (argument (string) @unseeded))
  (#match? @_callee "^\\\\?(compact|fopen|iconv\\w*|mb_\\w+|u[ak]?sort|array_(filter|walk|reduce)|substr_count|settype)$"))

; Where expressions stand

(if_statement condition: (parenthesized_expression (expression) @condition))
(else_if_clause condition: (parenthesized_expression (expression) @condition))
(while_statement condition: (parenthesized_expression (expression) @condition))
(do_statement condition: (parenthesized_expression (expression) @condition))
(for_statement condition: (expression) @condition)
(conditional_expression condition: (_) @condition body: (_))

(assignment_expression left: (_) @target right: (_) @value)
(augmented_assignment_expression left: (_) @target right: (_) @value)
(return_statement (_) @value)
(echo_statement (_) @value)
(yield_expression (array_element_initializer (_) @value .))
(arrow_function body: (_) @value)
(argument (expression) @value)
(simple_parameter default_value: (_) @value)
(property_promotion_parameter default_value: (_) @value)
(property_element default_value: (_) @value)
(static_variable_declaration value: (_) @value)
(const_element (_) @value .)
(array_element_initializer "=>" (_) @value)
(match_conditional_expression return_expression: (_) @value)
(match_default_expression return_expression: (_) @value)

(parenthesized_expression (expression) @wrapper.inner) @wrapper
(unary_op_expression operator: ["-" "+"] argument: (_) @wrapper.inner) @wrapper
(cast_expression value: (_) @wrapper.inner) @wrapper
(conditional_expression body: (_) @wrapper.inner) @wrapper
(conditional_expression alternative: (_) @wrapper.inner) @wrapper
(binary_expression operator: "??" right: (_) @wrapper.inner) @wrapper

; Expressions

(binary_expression operator: _ @operator)
(augmented_assignment_expression operator: _ @operator)
(update_expression operator: _ @increment)
(boolean) @boolean @type.bool
(integer) @integer @type.int
((integer) @octal (#match? @octal "^0[0-9_]"))
[(string) (encapsed_string)] @string @type.string
[(heredoc) (nowdoc)] @string @multiline @type.string
(encapsed_string
  ["{" "}" (expression) (variable_name) (dynamic_variable_name) (member_access_expression) (subscript_expression)] @hole @unseeded)
(primary_expression/variable_name) @name
(member_access_expression object: (_) @field.object name: (name) @field.name) @field
(class_constant_access_expression . (_) @field.object (name) @field.name .) @field
(function_call_expression function: (name) @call.callee) @call
((function_call_expression function: (qualified_name (name) @call.callee) @_whole) @call
  (#match? @_whole "^\\\\\\w+$"))
; No node holds just a method and its object, so the name stands for both.
(member_call_expression object: (_) @field.object name: (name) @call.callee @field) @call
(scoped_call_expression scope: (_) @field.object name: (name) @call.callee @field) @call
[(function_call_expression) (member_call_expression) (nullsafe_member_call_expression) (scoped_call_expression)] @call
(function_call_expression arguments: (arguments (argument !name (expression) @call.argument))) @call
(member_call_expression arguments: (arguments (argument !name (expression) @call.argument))) @call
(scoped_call_expression arguments: (arguments (argument !name (expression) @call.argument))) @call
(object_creation_expression (arguments (argument !name (expression) @call.argument))) @call
(function_call_expression arguments: (arguments (argument name: (_) @call.keyword))) @call
(member_call_expression arguments: (arguments (argument name: (_) @call.keyword))) @call
(scoped_call_expression arguments: (arguments (argument name: (_) @call.keyword))) @call
; Functions of the library whose parameters differ in type, or whose order does not matter.
((function_call_expression function: (_) @_callee) @ordered
  (#match? @_callee "^\\\\?((preg|mb|is|json|hash|iconv|stream|file|call_user|curl|ob|ini|filter|html|libxml|proc|mysqli|substr)_\\w+|array_(map|filter|reduce|walk|key_exists|keys|search|slice|splice|column|chunk|fill\\w*|pad|push|unshift|unique|reverse)|in_array|(method|property|class|key)_exists|isset|compact|define|min|max|count|implode|join|explode|substr|str_(pad|repeat|split)|strtr|[vf]*s?printf|sscanf|f(open|read|write|puts|gets|seek)|[uak]*r?sort|round|number_format|intval|date|hash|header|setcookie|html\\w+|dirname|pathinfo|parse_url|exec|u?n?pack|wordwrap|var_export|print_r|iterator_to_array)$"))

(float) @float @type.float
(unary_op_expression operator: ["!" "-" "~"] argument: (_) @negation.operand) @negation
(function_call_expression function: (_) @_callee arguments: (arguments (argument (expression) @bound))
  (#match? @_callee "^\\\\?range$") (#not-match? @bound "^['\"]"))
(function_call_expression function: (_) @_callee arguments: (arguments "," (argument (expression) @bound))
  (#match? @_callee "^\\\\?(substr|mb_substr|array_slice)$") (#not-match? @bound "^(['\"]|null$|true$|false$)"))
(expression_statement [
  (function_call_expression) (member_call_expression) (nullsafe_member_call_expression) (scoped_call_expression)
  (assignment_expression) (augmented_assignment_expression) (update_expression)] @deletable.effect) @deletable
(continue_statement) @deletable @deletable.effect
(match_condition_list (expression) @arm.label) @arm
(enum_case name: (_) @variant)

(null) @type.null
(array_creation_expression) @type.array
[(anonymous_function) (arrow_function)] @type.callable
(object_creation_expression) @type.object
(binary_expression operator: ".") @type.string
((cast_expression type: (_) @_type) @type.array (#eq? @_type "array"))
((cast_expression type: (_) @_type) @type.string (#eq? @_type "string"))
((cast_expression type: (_) @_type) @type.int (#eq? @_type "int"))
((function_call_expression function: (_) @_callee) @type.array
  (#match? @_callee "^\\\\?(array_(map|filter|merge|keys|values|slice|unique|reverse|flip|fill\\w*|diff\\w*)|explode|preg_split|str_split|range|compact)$"))
((function_call_expression function: (_) @_callee) @type.string
  (#match? @_callee "^\\\\?([lr]?trim|(mb_)?(substr|strto(low|upp)er)|implode|sprintf|str_(pad|repeat)|htmlspecialchars|[ul]cfirst)$"))
((function_call_expression function: (_) @_callee) @type.int (#match? @_callee "^\\\\?(count|(mb_)?strlen|intval|ord)$"))

; Names

(_ parameters: (formal_parameters [
    (simple_parameter !type !default_value name: (_) @local)
    (simple_parameter !type name: (_) @local default_value: (_) @local.value)
    (simple_parameter type: (_) @local.type name: (_) @local)
    (property_promotion_parameter type: (_) @local.type name: (variable_name) @local)])
  body: (_) @local.scope)
(anonymous_function (anonymous_function_use_clause (variable_name) @local) body: (_) @local.scope)
(expression_statement (assignment_expression left: (variable_name) @local right: (_) @local.value) @local.from)
(expression_statement (assignment_expression left: (list_literal (variable_name) @local)) @local.from)
(foreach_statement "as" [(variable_name) @local (pair (variable_name) @local)] body: (_) @local.scope)

((variable_name) @receiver (#eq? @receiver "$this"))
((relative_scope) @receiver (#not-eq? @receiver "parent"))
(unset_statement (variable_name) @reserved)

((property_declaration type: (_) @member.type (property_element name: (variable_name (name) @member))) @_whole
  (#not-match? @_whole "^[^$]*\\bstatic\\b"))
((property_declaration !type (property_element name: (variable_name (name) @member) default_value: (_)? @member.value)) @_whole
  (#not-match? @_whole "^[^$]*\\bstatic\\b"))
(property_promotion_parameter type: (_)? @member.type name: (variable_name (name) @member))
; A property that its constructor leaves unset fails whatever the input.
(method_declaration name: (_) @_name
  body: (compound_statement (expression_statement
    (assignment_expression left: (member_access_expression object: (_) @_object name: (name) @member) @unseeded) @member.from))
  (#eq? @_name "__construct") (#eq? @_object "$this"))
