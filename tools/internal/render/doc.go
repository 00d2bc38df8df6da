// Package render holds one package for each thing that people read. Whatever a
// test, a check or a service is called, it stays text in every format. The
// output depends on the arguments alone, so rendering twice gives the same bytes.
package render
