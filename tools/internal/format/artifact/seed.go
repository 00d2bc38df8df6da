package artifact

// SeedFile is the name of ci-seeder's record.
const SeedFile = "seed.json"

// Seeded lists what ci-seeder has made. It holds no token.
type Seeded struct {
	Header
	// URL is the GitLab instance's address, without /api/v4.
	URL         string `json:"url"`
	ProjectID   int    `json:"project_id"`
	ProjectPath string `json:"project_path"`
	// Public says that the project's web pages can be read without signing in.
	Public        bool   `json:"public"`
	RunnerTag     string `json:"runner_tag"`
	TraceBytes    int    `json:"trace_bytes"`
	ArtifactBytes int    `json:"artifact_bytes"`
	// Complete is false until all pipelines that were asked for are there.
	Complete  bool             `json:"complete"`
	Pipelines []SeededPipeline `json:"pipelines"`
}

// SeededPipeline is a pipeline whose jobs have all succeeded.
type SeededPipeline struct {
	ID   int   `json:"id"`
	Jobs []int `json:"job_ids"`
}

func (*Seeded) kind() kind { return kind{SeedFile, "ci-seeder", "runner_tag"} }
