# python-ldap and ldap3.
returns:
  - {name: ldap.initialize, type: ldap.LDAPObject}
sinks:
  - {name: ldap3.Connection.search, rule: ldap-injection, args: 0 1 search_base search_filter}
  - {name: "{ldap.LDAPObject,*}.{search_s,search_st,search_ext_s} ldap.LDAPObject.search", rule: ldap-injection, args: 0 2 base filterstr}
sanitisers:
  - name: ldap3.utils.{conv.escape_filter_chars,dn.escape_rdn} ldap.{filter.escape_filter_chars,filter.filter_format,dn.escape_dn_chars}
    rules: ldap-injection
