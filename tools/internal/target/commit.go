package target

import "errors"

// ErrNoComponent marks a commit from before the component existed: it has neither
// the component's files nor a way to start it.
var ErrNoComponent = errors.New("the component is new")
