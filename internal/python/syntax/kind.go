package syntax

// Kind is what a node is. Kinds and fields follow tree-sitter-python's grammar.
type Kind uint8

// The kinds of node, with the fields or the order of their children.
const (
	Absent Kind = iota // the zero Node
	Other              // a kind that has no name here
	Token              // an operator
	Module
	Block
	ExpressionStatement
	Assignment          // left, right and type; `a = b = 1` nests in right
	AugmentedAssignment // left, operator, right
	Return
	Raise // cause
	Delete
	Assert
	Pass
	Break
	Continue
	Global
	Nonlocal
	Print      // Python 2
	Exec       // Python 2: code
	TypeAlias  // left, right
	Import     // a name for each DottedName or AliasedImport
	ImportFrom // module_name, then names or a WildcardImport
	FutureImport
	AliasedImport // name, alias
	DottedName
	RelativeImport
	WildcardImport
	If     // condition, consequence, and an alternative for each Elif and Else
	Elif   // condition, consequence
	Else   // body
	For    // left, right, body, alternative
	While  // condition, body, alternative
	Try    // body, then Except, Else and Finally
	Except // value (an AsPattern when it is named), then a Block
	Finally
	With // a WithClause, body
	WithClause
	WithItem  // value (an AsPattern when it is named)
	AsPattern // the value, then alias
	AsTarget
	Match // subject, body
	Case  // CasePatterns, guard, consequence
	CasePattern
	ClassPattern
	DictPattern
	KeywordPattern
	SplatPattern
	UnionPattern
	Function  // name, parameters, return_type, body
	Class     // name, superclasses, body
	Decorated // Decorators, definition
	Decorator
	Parameters
	LambdaParameters
	DefaultParameter      // name, value
	TypedParameter        // the name or splat, then type
	TypedDefaultParameter // name, type, value
	KeywordSeparator
	PositionalSeparator
	Type // an annotation
	GenericType
	TypeParameter
	UnionType
	MemberType
	PatternList
	TuplePattern
	ListPattern
	ListSplatPattern
	DictSplatPattern
	Identifier
	Attribute // object, attribute
	Subscript // value, subscript
	Slice
	Call // function, arguments (an ArgumentList or a Generator)
	ArgumentList
	KeywordArgument // name, value
	ListSplat
	DictSplat
	Binary      // left, operator, right
	Boolean     // left, operator, right
	Unary       // operator, argument
	Not         // argument
	Comparison  // operands with a Token between each two
	Conditional // the value, the condition, the other value
	Walrus      // name, value
	Lambda      // parameters, body
	Await
	Yield
	Parenthesized
	ExpressionList // a tuple without brackets
	Tuple
	List
	Set
	Dict
	Pair              // key, value
	ListComprehension // body, then ForIn and IfClause
	SetComprehension
	DictComprehension
	Generator
	ForIn // left, right
	IfClause
	String // its only children are Interpolations: see Node.Literals
	ConcatenatedString
	Interpolation    // expression, type_conversion, format_specifier
	FormatExpression // an interpolation within a format specifier
	Integer
	Float
	True
	False
	None
	Ellipsis
	Comment // listed by Tree.Comments, and no node's child
	kindCount
)

var kindNames = [kindCount]string{
	Absent: "absent", Other: "other", Token: "token",
	Module: "module", Block: "block", ExpressionStatement: "expression_statement", Assignment: "assignment",
	AugmentedAssignment: "augmented_assignment", Return: "return_statement", Raise: "raise_statement",
	Delete: "delete_statement", Assert: "assert_statement", Pass: "pass_statement", Break: "break_statement",
	Continue: "continue_statement", Global: "global_statement", Nonlocal: "nonlocal_statement",
	Print: "print_statement", Exec: "exec_statement", TypeAlias: "type_alias_statement",
	Import: "import_statement", ImportFrom: "import_from_statement", FutureImport: "future_import_statement",
	AliasedImport: "aliased_import", DottedName: "dotted_name", RelativeImport: "relative_import",
	WildcardImport: "wildcard_import", If: "if_statement", Elif: "elif_clause", Else: "else_clause",
	For: "for_statement", While: "while_statement", Try: "try_statement", Except: "except_clause",
	Finally: "finally_clause", With: "with_statement", WithClause: "with_clause", WithItem: "with_item",
	AsPattern: "as_pattern", AsTarget: "as_pattern_target", Match: "match_statement", Case: "case_clause",
	CasePattern: "case_pattern", ClassPattern: "class_pattern", DictPattern: "dict_pattern",
	KeywordPattern: "keyword_pattern", SplatPattern: "splat_pattern", UnionPattern: "union_pattern",
	Function: "function_definition", Class: "class_definition", Decorated: "decorated_definition",
	Decorator: "decorator", Parameters: "parameters", LambdaParameters: "lambda_parameters",
	DefaultParameter: "default_parameter", TypedParameter: "typed_parameter",
	TypedDefaultParameter: "typed_default_parameter", KeywordSeparator: "keyword_separator",
	PositionalSeparator: "positional_separator", Type: "type", GenericType: "generic_type",
	TypeParameter: "type_parameter", UnionType: "union_type", MemberType: "member_type",
	PatternList: "pattern_list", TuplePattern: "tuple_pattern", ListPattern: "list_pattern",
	ListSplatPattern: "list_splat_pattern", DictSplatPattern: "dictionary_splat_pattern", Identifier: "identifier",
	Attribute: "attribute", Subscript: "subscript", Slice: "slice", Call: "call", ArgumentList: "argument_list",
	KeywordArgument: "keyword_argument", ListSplat: "list_splat", DictSplat: "dictionary_splat",
	Binary: "binary_operator", Boolean: "boolean_operator", Unary: "unary_operator", Not: "not_operator",
	Comparison: "comparison_operator", Conditional: "conditional_expression", Walrus: "named_expression",
	Lambda: "lambda", Await: "await", Yield: "yield", Parenthesized: "parenthesized_expression",
	ExpressionList: "expression_list", Tuple: "tuple", List: "list", Set: "set", Dict: "dictionary", Pair: "pair",
	ListComprehension: "list_comprehension", SetComprehension: "set_comprehension",
	DictComprehension: "dictionary_comprehension", Generator: "generator_expression", ForIn: "for_in_clause",
	IfClause: "if_clause", String: "string", ConcatenatedString: "concatenated_string",
	Interpolation: "interpolation", FormatExpression: "format_expression", Integer: "integer", Float: "float",
	True: "true", False: "false", None: "none", Ellipsis: "ellipsis", Comment: "comment",
}

func (k Kind) String() string { return kindNames[k] }
