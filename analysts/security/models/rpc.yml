# Remote calls: Pyro, RPyC, Nameko, Modern RPC, BentoML, Frappe and D-Bus.
sources:
  - {name: frappe.form_dict, in: form}
routers:
  - {name: "Pyro4.expose Pyro5.{api,server}.expose rpyc.exposed nameko.rpc.rpc modernrpc.core.rpc_method bentoml.api", kind: network}
  - name: frappe.whitelist
  - {name: "dbus.service.method dbus_{next,fast}.service.method", kind: message}
handlers:
  - {name: "rpyc.{,core.,core.service.}Service", methods: exposed_.*, kind: network}
