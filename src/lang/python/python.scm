; What the fault classes need to know of Python. `operators/tree/grammar.rs` explains the tags.

; Structure

(function_definition
  name: (_) @function.name parameters: (_) @function.parameters body: (_) @function.body) @function
(function_definition "async" @function.signature) @function
(function_definition return_type: (_) @function.signature) @function
(function_definition return_type: (_) @function.returns) @function
(decorated_definition (decorator) @function.signature definition: (function_definition) @function)
(class_definition name: (_) @class.name) @class
(block) @block
(block (_) @statement)
(module (_) @statement)
[(elif_clause) (else_clause) (except_clause)] @statement
[(comment) (line_continuation)] @comment
(expression_statement . [(string) (concatenated_string)] .) @outward @unseeded
"yield" @outward

; Never seeded

[(type) (type_alias_statement) (case_pattern) (delete_statement) (as_pattern_target)] @unseeded
(class_definition superclasses: (_) @unseeded)
(except_clause value: (_) @unseeded)
(raise_statement (call arguments: (_) @unseeded))
(assert_statement "," (_) @unseeded)
((class_definition superclasses: (_) @_bases) @unseeded (#match? @_bases "TestCase[,)]"))
(if_statement condition: (_) @_test @unseeded consequence: (_) @unseeded
  (#match? @_test "^([a-z_]+\\.)?TYPE_CHECKING$"))
(if_statement condition: (comparison_operator (identifier) @_name) @unseeded (#eq? @_name "__name__"))
((assignment left: (identifier) @_name) @unseeded
  (#any-of? @_name "__all__" "__slots__" "__match_args__" "__doc__"))
((augmented_assignment left: (identifier) @_name) @unseeded (#eq? @_name "__all__"))
((assignment type: (_) @_type) @unseeded (#match? @_type "TypeAlias$"))
(call function: (_) @_callee arguments: (_) @unseeded
  (#match? @_callee "^__all__\\.|(^|[._])((log|logger|logging|LOG|LOGGER)\\.(debug|info|warn|warning|error|exception|critical|fatal|log)|warn|TypeVar|ParamSpec|NewType|getLogger)$|(^|\\.)_*[A-Z][A-Za-z]*(Error|Exception|Warning)$"))

; A string that names something: without its text, the call fails whatever the input.
(call function: (_) @_callee arguments: (argument_list (string) @unseeded)
  (#match? @_callee "(^|\\.)(getattr|setattr|delattr|attrgetter|methodcaller|__import__|import_module|namedtuple|NamedTuple|cast|ord|open|encode|decode|normalize|split|rsplit|partition|rpartition|group)$"))
(keyword_argument name: (_) @_name value: (string) @unseeded (#any-of? @_name "encoding" "mode"))

; Where expressions stand

(if_statement condition: (_) @condition)
(elif_clause condition: (_) @condition)
(while_statement condition: (_) @condition)
(if_clause (expression) @condition)
(conditional_expression "if" . (expression) @condition)

(assignment right: (_) @value)
(assignment left: (_) @target)
(augmented_assignment left: (_) @target right: (_) @value)
(named_expression value: (_) @value)
(return_statement (_) @value)
(yield (_) @value)
(lambda body: (_) @value)
(argument_list (expression) @value)
(keyword_argument value: (_) @value)
(default_parameter value: (_) @value)
(typed_default_parameter value: (_) @value)
(pair value: (_) @value)

(parenthesized_expression (_) @wrapper.inner) @wrapper
(unary_operator operator: ["-" "+"] argument: (_) @wrapper.inner) @wrapper
(conditional_expression . (_) @wrapper.inner) @wrapper
(conditional_expression (_) @wrapper.inner .) @wrapper
(concatenated_string (string) @wrapper.inner) @wrapper

; Expressions

(binary_operator operator: _ @operator)
(boolean_operator operator: _ @operator)
(comparison_operator operators: _ @operator)
(augmented_assignment operator: _ @operator)
[(true) (false)] @boolean @type.bool
(integer) @integer @type.int
(string) @string
(interpolation) @hole
(primary_expression/identifier) @name
(attribute object: (_) @field.object attribute: (_) @field.name) @field
(call function: (_) @call.callee) @call
(call arguments: (argument_list (expression) @call.argument)) @call
(call arguments: (argument_list [(keyword_argument) (dictionary_splat)] @call.keyword)) @call
((call function: (_) @_callee) @ordered
  (#match? @_callee "^(isinstance|issubclass|getattr|hasattr|setattr|delattr|super|min|max|map|filter|next|int|round|enumerate|sum|format|open|type)$|(^|\\.)(cast|partial|reduce|namedtuple)$|\\.__[a-z]+__$"))

(float) @float
(not_operator argument: (_) @negation.operand) @negation
(unary_operator operator: ["-" "~"] argument: (_) @negation.operand) @negation
(slice (expression) @bound)
(call function: (identifier) @_callee arguments: (argument_list (expression) @bound) (#eq? @_callee "range"))
(expression_statement . [(call) (await) (augmented_assignment) (assignment right: (_))] @deletable.effect .) @deletable
(continue_statement) @deletable @deletable.effect
(case_clause . (case_pattern) @arm.pattern . consequence: (_)) @arm
(class_definition superclasses: (_) @_bases
  body: (block (expression_statement (assignment left: (identifier) @variant)))
  (#match? @_bases "(Enum|Flag)[,)]"))

[(string) (concatenated_string)] @type.str
(float) @type.float
(none) @type.null
[(list) (list_comprehension)] @type.list
[(tuple) (expression_list)] @type.tuple
[(dictionary) (dictionary_comprehension)] @type.dict
(lambda) @type.callable
((call function: (_) @_callee) @type.str
  (#match? @_callee "^(str|repr|chr)$|\\.(join|format|lower|upper|title|capitalize|[lr]?strip|[lr]just|zfill|decode|encode|sub|escape)$"))
((call function: (identifier) @_callee) @type.list (#any-of? @_callee "list" "sorted"))
((call function: (identifier) @_callee) @type.tuple (#eq? @_callee "tuple"))
((call function: (identifier) @_callee) @type.dict (#eq? @_callee "dict"))
((call function: (identifier) @_callee) @type.int (#any-of? @_callee "len" "int" "ord"))
(subscript subscript: (slice)) @type.sequence

; Names

(function_definition
  parameters: (parameters [
    (identifier) @local
    (typed_parameter (identifier) @local type: (_) @local.type)
    (default_parameter name: (identifier) @local value: (_) @local.value)
    (typed_default_parameter name: (identifier) @local type: (_) @local.type)])
  body: (_) @local.scope)
(lambda parameters: (lambda_parameters (identifier) @local) body: (_) @local.scope)
(assignment left: (identifier) @local !type right: (_) @local.value) @local.from
(assignment left: (identifier) @local type: (_) @local.type right: (_)) @local.from
(assignment left: [(pattern_list (identifier) @local) (tuple_pattern (identifier) @local)]) @local.from
(for_statement
  left: [(identifier) @local (pattern_list (identifier) @local) (tuple_pattern (identifier) @local)]
  body: (_) @local.scope)
(with_statement
  (with_clause (with_item (as_pattern alias: (as_pattern_target (identifier) @local))))
  body: (_) @local.scope)
(named_expression name: (_) @local)

((identifier) @receiver (#any-of? @receiver "self" "cls"))
((identifier) @reserved (#eq? @reserved "_"))
(delete_statement [(identifier) @reserved (expression_list (identifier) @reserved)])
(except_clause (as_pattern alias: (as_pattern_target (identifier) @reserved)))

(import_statement name: (dotted_name . (identifier) @import))
(import_from_statement name: (dotted_name (identifier) @import))
(aliased_import alias: (_) @import)

(class_definition body: (block (expression_statement
  (assignment left: (identifier) @member type: (_)? @member.type right: (_)? @member.value) @member.from))
  (#not-match? @member "^__.*__$"))
(function_definition name: (_) @_name
  body: (block (expression_statement
    (assignment
      left: (attribute object: (identifier) @_object attribute: (_) @member)
      type: (_)? @member.type right: (_) @member.value) @member.from))
  (#any-of? @_name "__init__" "__post_init__") (#eq? @_object "self"))
