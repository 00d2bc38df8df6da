package gitlabtest

import (
	"fmt"
	"strconv"
)

const (
	defaultPageSize = 20
	maxPageSize     = 100
)

// page returns the part of a list that a call asks for, and sets the headers of
// offset paging. It sends no totals, which GitLab too leaves out of long lists.
func page[T any](c call, all []T) []T {
	query := c.URL.Query()
	number := positive(query.Get("page"), 1)
	size := min(positive(query.Get("per_page"), defaultPageSize), maxPageSize)
	start, end := min((number-1)*size, len(all)), min(number*size, len(all))

	c.header.Set("X-Page", strconv.Itoa(number))
	c.header.Set("X-Per-Page", strconv.Itoa(size))
	c.header.Set("X-Next-Page", "")
	if end < len(all) {
		query.Set("page", strconv.Itoa(number+1))
		c.header.Set("X-Next-Page", query.Get("page"))
		c.header.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, c.Host, c.URL.EscapedPath(), query.Encode()))
	}
	return all[start:end]
}

func positive(text string, fallback int) int {
	if n, err := strconv.Atoi(text); err == nil && n > 0 {
		return n
	}
	return fallback
}
