package artifact

import "time"

// TrialState is the part of flag-trial's state that other steps read.
type TrialState struct {
	Header
	Trial struct {
		Project string   `json:"project"`
		Flags   []string `json:"flags"`
	} `json:"trial"`
	Windows []TrialWindow `json:"windows"`
}

// TrialWindow is a time for which the flags were held one way.
type TrialWindow struct {
	// Kind is pilot, on or off. The flags are on in a pilot.
	Kind  string    `json:"kind"`
	Start time.Time `json:"start"`
	// End is absent while the window is open.
	End time.Time `json:"end,omitzero"`
}

func (*TrialState) kind() kind { return kind{"flag-trial.json", "flag-trial", "trial"} }
