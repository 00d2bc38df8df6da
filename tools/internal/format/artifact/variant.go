package artifact

import "maps"

// The names of a run's variants.
const (
	Base = "base"
	Head = "head"
)

// Variant is the component started one way.
type Variant struct {
	Name      string            `json:"name"`
	Variables map[string]string `json:"variables,omitempty"`
	// Ref is the git commit whose files start this variant; empty means the working tree.
	Ref string `json:"ref,omitempty"`
	// ImageTag is set when a variable derives this variant's image tag from Ref.
	ImageTag *ImageTag `json:"image_tag,omitempty"`
	// Release is the version that this variant must be. An image with it in its
	// tag is never built, as the working tree would pass for that release.
	Release string `json:"release,omitempty"`
	// Target replaces the plan's for a commit that has settings of its own. It is
	// read from that commit at run time, and never from a file that could widen Allow.
	Target *Target `json:"-"`
}

// With returns the variant's variables together with others, which win.
func (v Variant) With(others ...map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, v.Variables)
	for _, other := range others {
		maps.Copy(all, other)
	}
	return all
}

// ImageTag names the variable that carries a commit's SHA into an image tag.
type ImageTag struct {
	Variable string `json:"variable"`
	// Short selects the first eight characters, as in CI_COMMIT_SHORT_SHA.
	Short bool `json:"short,omitempty"`
}

// Of returns the variable's value for a commit.
func (t ImageTag) Of(sha string) string {
	if t.Short {
		return sha[:min(len(sha), 8)]
	}
	return sha
}
