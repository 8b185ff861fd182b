package security

// misuseRules lists the rules about misused libraries and frameworks' settings.
func misuseRules() []rule { return nil }
