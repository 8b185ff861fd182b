package syntax

// Field is the part that a node plays in its parent.
type Field uint8

// The fields.
const (
	NoField Field = iota
	FieldAlias
	FieldAlternative
	FieldArgument
	FieldArguments
	FieldAttribute
	FieldBody
	FieldCause
	FieldCode
	FieldCondition
	FieldConsequence
	FieldDefinition
	FieldExpression
	FieldFormatSpecifier
	FieldFunction
	FieldGuard
	FieldKey
	FieldLeft
	FieldModuleName
	FieldName
	FieldObject
	FieldOperator
	FieldParameters
	FieldReturnType
	FieldRight
	FieldSubject
	FieldSubscript
	FieldSuperclasses
	FieldType
	FieldTypeConversion
	FieldTypeParameters
	FieldValue
	fieldCount
)

var fieldNames = [fieldCount]string{
	FieldAlias: "alias", FieldAlternative: "alternative", FieldArgument: "argument", FieldArguments: "arguments",
	FieldAttribute: "attribute", FieldBody: "body", FieldCause: "cause", FieldCode: "code",
	FieldCondition: "condition", FieldConsequence: "consequence", FieldDefinition: "definition",
	FieldExpression: "expression", FieldFormatSpecifier: "format_specifier", FieldFunction: "function",
	FieldGuard: "guard", FieldKey: "key", FieldLeft: "left", FieldModuleName: "module_name", FieldName: "name",
	FieldObject: "object", FieldOperator: "operator", FieldParameters: "parameters",
	FieldReturnType: "return_type", FieldRight: "right", FieldSubject: "subject", FieldSubscript: "subscript",
	FieldSuperclasses: "superclasses", FieldType: "type", FieldTypeConversion: "type_conversion",
	FieldTypeParameters: "type_parameters", FieldValue: "value",
}

func (f Field) String() string { return fieldNames[f] }
