package artifact

import "encoding/json"

// Figures holds what was measured, keyed by the Metric constants and by custom metrics' names.
type Figures map[string]float64

// UnmarshalJSON takes null for a figure that is absent, where a plain map would take it for zero.
func (f *Figures) UnmarshalJSON(data []byte) error {
	var written map[string]*float64
	if err := json.Unmarshal(data, &written); err != nil || written == nil {
		return err
	}
	*f = make(Figures, len(written))
	for name, value := range written {
		if value != nil {
			(*f)[name] = *value
		}
	}
	return nil
}
