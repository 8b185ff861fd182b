# Mail that the program reads.
kinds:
  - {name: mail, like: untrusted, data: A mail's text}
sources:
  - {name: "email.message_from_{bytes,string,file,binary_file} email.parser.{,Bytes}Parser.{parse,parsestr,parsebytes}", kind: mail}
propagators:
  - {name: "email.header.{decode_header,make_header} email.utils.{parseaddr,collapse_rfc2231_value}"}
