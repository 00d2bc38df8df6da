package k6

import "testing"

func TestAVariableCanReferToTheAddress(t *testing.T) {
	got := ScriptVariables(map[string]string{"API_URL": "${BASE_URL}/v1", "OTHER": "${HOME}"}, AddressVariables("http://127.0.0.1:81", "127.0.0.1", 1))
	if got["API_URL"] != "http://127.0.0.1:81/v1" || got["OTHER"] != "${HOME}" {
		t.Errorf("got %v", got)
	}
}
