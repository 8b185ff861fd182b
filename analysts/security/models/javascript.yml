# Engines that run JavaScript with access to the machine: PyExecJS and Js2Py.
sinks:
  - {name: "execjs.{,get.}{eval,exec_,compile} js2py.{eval_js,eval_js6,EvalJs.eval,EvalJs.execute}", rule: code-injection, args: 0 source js}
