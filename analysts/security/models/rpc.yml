# Remote calls: Pyro, RPyC and Frappe.
sources:
  - {name: frappe.form_dict, in: form}
routers:
  - {name: "Pyro4.expose Pyro5.{api,server}.expose rpyc.exposed", kind: network}
  - name: frappe.whitelist
handlers:
  - {name: "rpyc.{,core.,core.service.}Service", methods: exposed_.*, kind: network}
