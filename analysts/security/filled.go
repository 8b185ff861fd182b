package security

// filledFields lists, by a field's name, the classes of the records in which outside data is stored under it.
type filledFields map[string][]string

func filledBy(units []unit) filledFields {
	filled := filledFields{}
	for _, u := range units {
		for _, field := range u.Stores {
			filled[field.Name] = append(filled[field.Name], field.Record)
		}
	}
	return filled
}
