# NumPy, and the packages that evaluate formulas with eval.
sinks:
  - {name: numpy.load, rule: unsafe-deserialization, args: 0 file, if: 2 allow_pickle}
  - {name: "numpy.{save,savez,savetxt,loadtxt,fromfile}", rule: path-traversal, form: path-or-file}
  - {name: "sympy.{sympify,parse_expr,parsing.sympy_parser.parse_expr} numexpr.evaluate", rule: code-injection}
