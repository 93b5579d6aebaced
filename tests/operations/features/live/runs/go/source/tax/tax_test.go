package tax

import (
	"testing"
)

func rate() int { return 3 }

func TestRate(t *testing.T) {
	t.Run("zero rate", func(t *testing.T) { t.Error("wrong rate") })
	t.Run("full rate", func(t *testing.T) {})
}

func TestTable(t *testing.T) {
	for _, each := range []struct{ name string }{{"two items"}} {
		t.Run(each.name, func(t *testing.T) {})
	}
}

func TestSkipped(t *testing.T) { t.Skip("later") }

func TestAllSkipped(t *testing.T) {
	t.Run("only", func(t *testing.T) { t.Skip("later") })
}
