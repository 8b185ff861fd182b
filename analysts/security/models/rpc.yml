# Remote calls: Pyro, RPyC, Frappe and D-Bus.
sources:
  - {name: frappe.form_dict, in: form}
routers:
  - {name: "Pyro4.expose Pyro5.{api,server}.expose rpyc.exposed", kind: network}
  - name: frappe.whitelist
  - {name: "dbus.service.method dbus_{next,fast}.service.method", kind: message}
handlers:
  - {name: "rpyc.{,core.,core.service.}Service", methods: exposed_.*, kind: network}
