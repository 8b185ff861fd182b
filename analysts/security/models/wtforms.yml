# WTForms.
sources:
  - {name: "wtforms.{,fields.}{String,TextArea,Text,Password,Hidden,Search,URL,Email}Field.data", safe: mass-assignment lookup-injection, in: form}
  - {name: "{wtforms,wtforms.fields,flask_wtf.file}.FileField.data", upload: true, in: file}
