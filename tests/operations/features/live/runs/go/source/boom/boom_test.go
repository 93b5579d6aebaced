package boom

import (
	"testing"
)

func TestPanics(t *testing.T) {
	go func() { panic("no ledger") }()
	select {}
}
